<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- Boot's parent, as in a user's project, so that Treadle's versions and plugins do not reach the applications. -->
  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>dev.treadle.conformance</groupId>
  <artifactId>spring-suite</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <modules>
    <!-- Treadle joins this build, so that nothing has to be installed. -->
    <module>../..</module>
    <module>shop</module>
    <module>hello</module>
    <module>driver</module>
  </modules>

  <properties>
    <java.version>25</java.version>
  </properties>

  <build>
    <finalName>${project.artifactId}</finalName>
  </build>
</project>
