<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.treadle</groupId>
    <artifactId>treadle-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <!-- Checks the formatting of every module. In the parent, the check would hold up all of them. -->
  <artifactId>treadle-format</artifactId>
  <packaging>pom</packaging>
  <name>Treadle format check</name>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <build>
    <plugins>
      <!-- The formatter parses with the javac of Maven's own JVM, and an older one cannot read Java 25.
           So the check runs in a second Maven, on the toolchain's JDK. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>check-format</id>
            <phase>verify</phase>
            <goals><goal>exec</goal></goals>
            <configuration>
              <skip>${spotless.check.skip}</skip>
              <executable>${maven.home}/bin/mvn</executable>
              <workingDirectory>${project.basedir}/..</workingDirectory>
              <toolchainJavaHomeEnvName>JAVA_HOME</toolchainJavaHomeEnvName>
              <arguments>
                <argument>--batch-mode</argument>
                <argument>--quiet</argument>
                <argument>--non-recursive</argument>
                <argument>-Dmaven.repo.local=${settings.localRepository}</argument>
                <argument>spotless:check</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
