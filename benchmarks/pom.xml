<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.treadle</groupId>
    <artifactId>treadle-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>treadle-benchmarks</artifactId>
  <packaging>pom</packaging>
  <description>Measures Treadle beside its peers. Start it with benchmarks/run.</description>

  <!-- A module per server, so that each is launched with exactly the jars it needs. -->
  <modules>
    <module>harness</module>
    <module>common</module>
    <module>treadle</module>
    <module>netty</module>
    <module>vertx</module>
    <module>helidon</module>
    <module>jdk</module>
    <module>apache</module>
    <module>grpc-service</module>
    <module>grpc-java</module>
    <module>treadle-grpc</module>
    <module>treadle-web</module>
    <module>spring</module>
    <module>treadle-spring</module>
    <module>tomcat</module>
    <module>jetty</module>
    <module>rest</module>
    <module>treadle-rest</module>
    <module>helidon-mp</module>
    <module>concurrency</module>
  </modules>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <epoll.classifier>linux-x86_64</epoll.classifier>
  </properties>

  <build>
    <!-- The harness finds the jar of a server by this name, and its libraries in classpath.txt beside it. -->
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>class-path</id>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>arm</id>
      <activation>
        <os>
          <arch>aarch64</arch>
        </os>
      </activation>
      <properties>
        <epoll.classifier>linux-aarch_64</epoll.classifier>
      </properties>
    </profile>
  </profiles>
</project>
