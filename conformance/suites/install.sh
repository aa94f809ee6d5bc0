# `mvn install` in a clone of HEAD, and then the projects in install/ as a user's, outside the checkout.
need curl curl
need git git

repository=$work/repository
ours=$repository/dev/treadle
user=$work/user

maven() {
  (cd "$1" && timeout 900 mvn --batch-mode --quiet "-Dmaven.repo.local=$repository" "${@:2}" >&2)
}

# Links to the releases that the user has already save downloading them again. Maven never rewrites one.
mkdir "$repository"
[[ ! -d ~/.m2/repository ]] || cp -rs ~/.m2/repository/. "$repository"
rm -rf "$ours"
find "$repository" -type l \( -path '*-SNAPSHOT/*' -o ! -name '*.jar' ! -name '*.pom' \) -delete

git clone --quiet -c advice.detachedHead=false "file://$PWD" "$work/clone"
maven "$work/clone" -Dquick install
version=$(basename "$ours"/treadle/*/)
mapfile -t libraries < <(sed -n '/<dependencyManagement>/,/<\/dependencyManagement>/s/.*<artifactId>\(.*\)<.*/\1/p' \
  "$ours/treadle-bom/$version/treadle-bom-$version.pom")

check "the BOM lists what is installed, and nothing else" \
  "$(printf '%s\n' "${libraries[@]}" treadle-bom treadle-parent | sort)" ls "$ours"
check "the BOM inherits no versions" "" sed -n '/<parent>/p' "$ours/treadle-bom/$version/treadle-bom-$version.pom"

# holds JAR PATTERN: succeeds if the name of an entry matches.
holds() {
  "$JAVA_HOME/bin/jar" --list --file "$1" | grep "$2" >/dev/null
}
for library in "${libraries[@]}"; do
  base=$ours/$library/$version/$library-$version
  check "$library has its sources" "" holds "$base-sources.jar" '^dev/treadle/.*\.java$'
  check "$library has its Javadoc" "" holds "$base-javadoc.jar" 'dev/treadle/.*/package-summary\.html$'
done

# The README's program on a free port. A named module has no unnamed package, so there it gets a package and a class.
start_server
stop "$pid"
cp -r conformance/install "$user"
mkdir -p "$user/class-path/src/main/java" "$user/module-path/src/main/java/hello" "$user/.mvn"
cp .mvn/jvm.config "$user/.mvn" # Keeps Maven quiet on JDK 25.
awk '/^```/ && inside { exit } inside; /^```java/ { inside = 1 }' README.md | sed "s/port(8080)/port(${url##*:})/" \
  >"$user/class-path/src/main/java/Hello.java"
sed -e '1i package hello;' -e '/^void main/i class Hello {' -e '$a }' "$user/class-path/src/main/java/Hello.java" \
  >"$user/module-path/src/main/java/hello/Hello.java"
echo 'module hello { requires dev.treadle; }' >"$user/module-path/src/main/java/module-info.java"
maven "$user" "-Dtreadle.version=$version" compile dependency:build-classpath -Dmdep.outputFile=target/jars

path_of() {
  echo "$user/$1/target/classes:$(<"$user/$1/target/jars")"
}

# jars_of PROJECT PATTERN: prints the names of its libraries that match.
jars_of() {
  tr : '\n' <"$user/$1/target/jars" | sed 's|.*/||' | awk "/$2/" | sort
}

check "the core brings no other library" "treadle-$version.jar" jars_of class-path .

# greets NAME JAVA-ARGUMENT...
greets() {
  start "$1" "$JAVA_HOME/bin/java" "${@:2}"
  await "$1" grep -q 'listening on' "$work/$1.log"
  check "the README's program greets on the $1" "Hello you" fetch "$url/hello/you"
  stop "$pid"
}
greets "class path" --class-path "$(path_of class-path)" Hello
greets "module path" --module-path "$(path_of module-path)" --module hello/hello.Hello

check "the other modules resolve together on the module path" "" \
  "$JAVA_HOME/bin/java" --module-path "$(path_of module-path):$(<"$user/libraries/target/jars")" --dry-run \
  --add-modules dev.treadle.config,dev.treadle.grpc,dev.treadle.json,dev.treadle.observe,dev.treadle.servlet,dev.treadle.testing \
  --module hello/hello.Hello

# boot_version NAME: prints the version that Boot manages.
boot_version() {
  local boot
  boot=$(sed -n '/<parent>/,/<\/parent>/s/.*<version>\(.*\)<.*/\1/p' "$user/boot/pom.xml")
  sed -n "s/.*<$1.version>\(.*\)<.*/\1/p" "$repository/org/springframework/boot/spring-boot-dependencies/$boot"/*.pom
}
check "a Boot application keeps Boot's versions" \
  "jackson-databind-$(boot_version jackson-bom).jar
jspecify-$(boot_version jspecify).jar
logback-classic-$(boot_version logback).jar
slf4j-api-$(boot_version slf4j).jar" jars_of boot '^(jackson-databind|jspecify|logback-classic|slf4j-api)-'
check "it gets no Tomcat server, Prometheus or OpenTelemetry" "" jars_of boot 'tomcat-embed-core|prometheus|opentelemetry'

start boot "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 --class-path "$(path_of boot)" shop.Shop \
  --server.address=127.0.0.1 "--server.port=${url##*:}"
await boot grep -q 'Treadle started on port' "$work/boot.log"
check "it answers on a virtual thread" '{"sku":"tea","virtual":true}' fetch "$url/orders/tea"
stop "$pid"
