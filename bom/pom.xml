<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of other libraries would reach every project that imports it. -->
  <groupId>dev.treadle</groupId>
  <artifactId>treadle-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Treadle BOM</name>
  <description>The versions of Treadle's own artifacts.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-config</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-grpc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-json</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-microprofile</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-observe</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-servlet</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-testing</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin><artifactId>maven-clean-plugin</artifactId><version>3.5.0</version></plugin>
        <plugin><artifactId>maven-deploy-plugin</artifactId><version>3.2.0</version></plugin>
        <plugin><artifactId>maven-install-plugin</artifactId><version>3.2.0</version></plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
