<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.treadle</groupId>
    <artifactId>treadle-benchmarks</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>treadle-benchmarks-treadle-rest</artifactId>
  <description>The Jakarta REST resource on Treadle.</description>

  <dependencies>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle-benchmarks-rest</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle-microprofile</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
