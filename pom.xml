<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.treadle</groupId>
  <artifactId>treadle-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Treadle parent</name>
  <description>A web server for Java 25: blocking handlers on virtual threads, at the cost of an event loop.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>core</module>
    <module>bom</module>
    <module>format</module>
    <module>json</module>
    <module>grpc</module>
    <module>config</module>
    <module>observe</module>
    <module>servlet</module>
    <module>spring</module>
    <module>microprofile</module>
    <module>testing</module>
    <module>docs</module>
    <module>examples</module>
    <module>examples/bar</module>
    <module>examples/client</module>
    <module>examples/demo</module>
    <module>examples/million</module>
    <module>examples/httpbin</module>
    <module>examples/protocols</module>
    <module>examples/spellcheck</module>
    <module>examples/styles</module>
  </modules>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <spotless.check.skip>false</spotless.check.skip>
    <!-- A module that is not installed needs no jars of sources and Javadoc. -->
    <maven.install.skip>false</maven.install.skip>
    <maven.source.skip>${maven.install.skip}</maven.source.skip>
    <maven.javadoc.skip>${maven.install.skip}</maven.javadoc.skip>
    <!-- The JUnit tag of the tests that only the profile "slow" runs. -->
    <excludedGroups>slow</excludedGroups>
    <!-- The other tests end before the optimising compiler or a concurrent collector has paid for itself. -->
    <test.tuning>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</test.tuning>
    <!-- What a module adds to the options of its test JVMs. -->
    <argLine/>
    <spring-boot.version>4.2.0</spring-boot.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.treadle</groupId>
        <artifactId>treadle-testing</artifactId>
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
        <artifactId>treadle-config</artifactId>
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
        <artifactId>treadle-microprofile</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>jakarta.servlet</groupId>
        <artifactId>jakarta.servlet-api</artifactId>
        <version>6.1.0</version>
      </dependency>
      <dependency>
        <groupId>jakarta.websocket</groupId>
        <artifactId>jakarta.websocket-api</artifactId>
        <version>2.2.0</version>
      </dependency>
      <dependency>
        <groupId>jakarta.websocket</groupId>
        <artifactId>jakarta.websocket-client-api</artifactId>
        <version>2.2.0</version>
      </dependency>
      <dependency>
        <groupId>tools.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>3.3.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>io.micrometer</groupId>
        <artifactId>micrometer-bom</artifactId>
        <version>1.18.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>io.opentelemetry</groupId>
        <artifactId>opentelemetry-bom</artifactId>
        <version>1.68.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>io.smallrye.config</groupId>
        <artifactId>smallrye-config-core</artifactId>
        <version>3.18.1</version>
      </dependency>
      <dependency>
        <groupId>org.yaml</groupId>
        <artifactId>snakeyaml</artifactId>
        <version>2.7</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>2.0.20</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-jdk-platform-logging</artifactId>
        <version>2.0.20</version>
      </dependency>
      <dependency>
        <groupId>ch.qos.logback</groupId>
        <artifactId>logback-classic</artifactId>
        <!-- Spring Boot's, so that it matches the core that Boot brings. -->
        <version>1.6.6</version>
      </dependency>
      <dependency>
        <groupId>io.grpc</groupId>
        <artifactId>grpc-bom</artifactId>
        <version>1.85.1</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.hibernate.orm</groupId>
        <artifactId>hibernate-core</artifactId>
        <version>7.4.17.Final</version>
      </dependency>
      <dependency>
        <groupId>org.jboss.narayana.jta</groupId>
        <artifactId>narayana-jta</artifactId>
        <version>7.3.4.Final</version>
        <!-- These are for its clustered transaction log. -->
        <exclusions>
          <exclusion><groupId>org.infinispan</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>org.infinispan.protostream</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>org.jgroups</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>io.reactivex.rxjava3</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>com.fasterxml.jackson.core</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>com.github.ben-manes.caffeine</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>io.smallrye.common</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>org.jboss.threads</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>org.wildfly.common</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>org.jboss.invocation</groupId><artifactId>*</artifactId></exclusion>
          <exclusion><groupId>org.jspecify</groupId><artifactId>*</artifactId></exclusion>
        </exclusions>
      </dependency>
      <dependency>
        <groupId>io.agroal</groupId>
        <artifactId>agroal-pool</artifactId>
        <version>3.2.1</version>
      </dependency>
      <dependency>
        <groupId>io.agroal</groupId>
        <artifactId>agroal-narayana</artifactId>
        <version>3.2.1</version>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>6.1.3</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.assertj</groupId>
        <artifactId>assertj-core</artifactId>
        <version>3.27.7</version>
      </dependency>
      <dependency>
        <groupId>org.awaitility</groupId>
        <artifactId>awaitility</artifactId>
        <version>4.4.0</version>
      </dependency>
      <dependency>
        <groupId>com.h2database</groupId>
        <artifactId>h2</artifactId>
        <version>2.5.252</version>
      </dependency>
      <dependency>
        <groupId>org.reactivestreams</groupId>
        <artifactId>reactive-streams-tck-flow</artifactId>
        <version>1.0.4</version>
      </dependency>
      <dependency>
        <groupId>org.testng</groupId>
        <artifactId>testng</artifactId>
        <version>7.12.0</version>
      </dependency>
      <dependency>
        <groupId>org.junit.support</groupId>
        <artifactId>testng-engine</artifactId>
        <version>1.1.0</version>
      </dependency>
      <dependency>
        <groupId>io.smallrye.reactive</groupId>
        <artifactId>mutiny</artifactId>
        <version>3.3.0</version>
      </dependency>
      <dependency>
        <groupId>io.projectreactor</groupId>
        <artifactId>reactor-core</artifactId>
        <version>3.9.0</version>
      </dependency>
      <dependency>
        <groupId>com.tngtech.archunit</groupId>
        <artifactId>archunit</artifactId>
        <version>1.5.1</version>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <!-- Held here: from 1.10 on, jqwik prints unrelated text into the test output. -->
        <version>1.9.3</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin><artifactId>maven-clean-plugin</artifactId><version>3.5.0</version></plugin>
        <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.16.0</version></plugin>
        <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version></plugin>
        <plugin><artifactId>maven-deploy-plugin</artifactId><version>3.2.0</version></plugin>
        <plugin><artifactId>maven-install-plugin</artifactId><version>3.2.0</version></plugin>
        <!-- Later versions pass module-info.class through the jar tool of Maven's own JVM, which fails below 25. -->
        <plugin><artifactId>maven-jar-plugin</artifactId><version>3.1.1</version></plugin>
        <plugin><artifactId>maven-javadoc-plugin</artifactId><version>3.12.0</version></plugin>
        <plugin><artifactId>maven-resources-plugin</artifactId><version>3.5.0</version></plugin>
        <plugin><artifactId>maven-site-plugin</artifactId><version>3.22.0</version></plugin>
        <plugin><artifactId>maven-source-plugin</artifactId><version>3.4.0</version></plugin>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.6.1</version></plugin>
        <plugin><artifactId>maven-toolchains-plugin</artifactId><version>3.3.0</version></plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <!-- The last version that runs on Maven 3.8. -->
          <version>3.6.4</version>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-toolchains-plugin</artifactId>
        <executions>
          <execution>
            <!-- Not the default, validate: that is left for the check that explains a missing JDK. -->
            <phase>initialize</phase>
            <goals><goal>select-jdk-toolchain</goal></goals>
            <configuration>
              <version>[25,)</version>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- Tests use JDK modules that the source does not require. -->
          <useModulePath>false</useModulePath>
          <!-- -J flags reach only a forked javac. -->
          <fork>true</fork>
          <compilerArgs>
            <!-- javac ends before the optimising compiler has paid for itself. -->
            <arg>-J-XX:TieredStopAtLevel=1</arg>
            <!-- Concatenation by invokedynamic spins classes at first use, which costs launch time. -->
            <arg>-XDstringConcat=inline</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <useModulePath>false</useModulePath>
          <argLine>${test.tuning} ${argLine}</argLine>
          <!-- Tests fork JVMs with java.class.path, so it has to be the real one. -->
          <useManifestOnlyJar>false</useManifestOnlyJar>
          <systemPropertyVariables>
            <!-- ArchUnit brings SLF4J, which would warn that it has no back end. -->
            <slf4j.internal.verbosity>ERROR</slf4j.internal.verbosity>
          </systemPropertyVariables>
          <properties>
            <configurationParameters>
              junit.jupiter.execution.timeout.default = 60 s
              junit.jupiter.execution.timeout.mode = disabled_on_debug
              jqwik.database =
              jqwik.reporting.onlyfailures = true
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>
      <!-- Sources and Javadoc are packed in the phase install, so that verify does not pay for them. -->
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <executions>
          <execution>
            <phase>install</phase>
            <goals><goal>jar-no-fork</goal></goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <!-- A comment says only what the signature cannot, so many tags are left out. -->
          <doclint>all,-missing</doclint>
          <quiet>true</quiet>
          <!-- As if there were no module-info: the plugin reads it with Maven's own JVM, which fails below 25. -->
          <legacyMode>true</legacyMode>
          <sourcepath>${project.build.sourceDirectory}/dev</sourcepath>
          <sourceFileExcludes><exclude>**/internal/**</exclude></sourceFileExcludes>
          <!-- The module's own jar has the internal classes. -->
          <additionalDependencies>
            <dependency>
              <groupId>${project.groupId}</groupId>
              <artifactId>${project.artifactId}</artifactId>
              <version>${project.version}</version>
            </dependency>
          </additionalDependencies>
          <!-- These would point at a site that does not exist. -->
          <detectOfflineLinks>false</detectOfflineLinks>
          <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
          <!-- The fonts would add 4 MB to each jar. -->
          <additionalOptions>--no-fonts</additionalOptions>
        </configuration>
        <executions>
          <execution>
            <phase>install</phase>
            <goals><goal>jar</goal></goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <executions>
          <!-- The default execution comes first in its phase, before those two jars exist. -->
          <execution>
            <id>default-install</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>install</id>
            <phase>install</phase>
            <goals><goal>install</goal></goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <!-- One run at the root covers every module, those outside the default build too. -->
        <inherited>false</inherited>
        <configuration>
          <java>
            <includes><include>**/src/*/java/**/*.java</include></includes>
            <palantirJavaFormat><version>2.103.0</version></palantirJavaFormat>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>

    <profile>
      <id>slow</id>
      <properties>
        <groups>slow</groups>
        <excludedGroups/>
        <!-- Only the optimising compiler uses the processor's AES instructions. -->
        <test.tuning/>
      </properties>
    </profile>

    <profile>
      <id>quick</id>
      <activation><property><name>quick</name></property></activation>
      <properties>
        <maven.test.skip>true</maven.test.skip>
        <spotless.check.skip>true</spotless.check.skip>
      </properties>
      <build>
        <!-- A folder of its own, or a full build would find these unlinted classes up to date. -->
        <directory>${project.basedir}/target/quick</directory>
      </build>
    </profile>

    <profile>
      <id>lint</id>
      <activation><property><name>!quick</name></property></activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <!-- Error Prone needs javac's internals. -->
              <compilerArgs combine.children="append">
                <!-- The exports lint wants JSpecify required transitively, which would force it on every modular user. -->
                <arg>-Xlint:all,-exports</arg>
                <arg>-Werror</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.main=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.model=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.processing=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED</arg>
                <arg>-J--add-opens=jdk.compiler/com.sun.tools.javac.code=ALL-UNNAMED</arg>
                <arg>-J--add-opens=jdk.compiler/com.sun.tools.javac.comp=ALL-UNNAMED</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.53.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <!-- InvalidBlockTag does not know the standard tag @hidden. -->
                    <arg>-Xplugin:ErrorProne -Xep:InvalidBlockTag:OFF -Xep:NullAway:ERROR -XepOpt:NullAway:OnlyNullMarked=true -XepOpt:NullAway:JSpecifyMode=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne -Xep:NullAway:OFF -Xep:RequireExplicitNullMarking:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <profile>
      <id>explain-missing-jdk</id>
      <activation>
        <jdk>(,25)</jdk>
        <os><family>unix</family></os>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>find-jdk</id>
                <inherited>false</inherited>
                <phase>validate</phase>
                <goals><goal>exec</goal></goals>
                <configuration>
                  <executable>${project.basedir}/scripts/java-home</executable>
                  <!-- Advice only: the toolchain plugin decides, as it also reads toolchains.xml. -->
                  <successCodes><code>0</code><code>1</code></successCodes>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
