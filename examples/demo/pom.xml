<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.treadle</groupId>
    <artifactId>treadle-examples</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>treadle-demo</artifactId>
  <name>Treadle demo</name>

  <properties>
    <main.class>example.demo.Demo</main.class>
    <argLine>--sun-misc-unsafe-memory-access=allow</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle-json</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle-grpc</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle-observe</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-services</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-protobuf</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.treadle</groupId>
      <artifactId>treadle-testing</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
