package dev.treadle;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.treadle.http.Router;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .importUrl(Router.class.getProtectionDomain().getCodeSource().getLocation());

    /** Each package may use itself and those above it. */
    private static final List<String> LAYERS = List.of(
            "dev.treadle.internal.base",
            "dev.treadle.internal.codec..",
            "dev.treadle.concurrent",
            "dev.treadle.tls",
            "dev.treadle.http",
            "dev.treadle.web",
            "dev.treadle.sse",
            "dev.treadle.websocket",
            "dev.treadle.internal.net",
            "dev.treadle.internal.exchange",
            "dev.treadle.internal.call",
            "dev.treadle.internal.http2",
            "dev.treadle.internal.http1",
            "dev.treadle.server",
            "dev.treadle.client");

    /** Public only because the server is in another package. The Javadoc of each says {@code @hidden}. */
    private static final List<String> HIDDEN = List.of(
            "Body.incoming", "Body.openFile", "Body.opened", "Headers.block", "Headers.wrap", "Request.received");

    @Test
    void everyClassIsInALayer() {
        classes().should().resideInAnyPackage(LAYERS.toArray(String[]::new)).check(CORE);
    }

    @Test
    void noLayerUsesOneBelowIt() {
        for (int layer = 0; layer < LAYERS.size() - 1; layer++) {
            forbid(LAYERS.get(layer), LAYERS.subList(layer + 1, LAYERS.size()).toArray(String[]::new));
        }
    }

    @Test
    void theEngineAndTheConcurrencyToolsKnowNoHttp() {
        forbid("dev.treadle.internal.net", "dev.treadle.http", "dev.treadle.internal.codec..");
        forbid("dev.treadle.concurrent", "dev.treadle.internal.codec..");
    }

    @Test
    void theClientDoesNotUseTheServer() {
        forbid("dev.treadle.client", "dev.treadle.server");
    }

    @Test
    void packagesHaveNoCycle() {
        slices().matching("dev.treadle.(**)").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void codecsUseNoSocketThreadOrClock() {
        String codecs = "dev.treadle.internal.codec..";
        forbid(
                codecs,
                "javax.net..",
                "java.nio.channels..",
                "java.time..",
                "java.util.concurrent",
                "java.util.concurrent.locks");
        noClasses()
                .that()
                .resideInAPackage(codecs)
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.lang\\.Thread.*|dev\\.treadle\\.internal\\.base\\.(Clock|HttpDate)")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching("java\\.net\\.(?!Inet|UnknownHost).*") // Addresses are only values.
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(CORE);
    }

    @Test
    void nothingOutsideTheJdkAndJSpecifyIsUsed() {
        classes()
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(
                        "dev.treadle..",
                        "java..",
                        "javax.crypto..",
                        "javax.management",
                        "javax.net.ssl",
                        "javax.security.auth.x500",
                        "javax.sql",
                        "jdk.jfr..",
                        "org.jspecify.annotations"))
                .check(CORE);
    }

    @Test
    void onlyHiddenMembersShowAnInternalType() {
        List<String> leaks = new ArrayList<>();
        for (JavaClass type : CORE) {
            if (isInternal(type) || !isVisible(type)) {
                continue;
            }
            if (anyInternal(type.getInterfaces())
                    || anyInternal(type.getSuperclass().stream().toList())) {
                leaks.add(type.getSimpleName());
            }
            for (JavaMember member : type.getMembers()) {
                if (isPublicOrProtected(member) && anyInternal(member.getAllInvolvedRawTypes())) {
                    leaks.add(type.getSimpleName() + "." + member.getName());
                }
            }
            type.getCodeUnits().stream()
                    .filter(unit -> isPublicOrProtected(unit) && anyInternal(unit.getExceptionTypes()))
                    .forEach(unit -> leaks.add(unit.getFullName()));
        }
        assertThat(leaks).containsExactlyInAnyOrderElementsOf(HIDDEN);
    }

    private static void forbid(String user, String... used) {
        noClasses()
                .that()
                .resideInAPackage(user)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(used)
                .check(CORE);
    }

    private static boolean anyInternal(Collection<? extends JavaType> types) {
        return types.stream()
                .flatMap(type -> type.getAllInvolvedRawTypes().stream())
                .anyMatch(ArchitectureTest::isInternal);
    }

    private static boolean isInternal(JavaClass type) {
        return type.getPackageName().startsWith("dev.treadle.internal");
    }

    private static boolean isVisible(JavaClass type) {
        return isPublicOrProtected(type)
                && type.getEnclosingClass().map(ArchitectureTest::isVisible).orElse(true);
    }

    private static boolean isPublicOrProtected(HasModifiers element) {
        return element.getModifiers().contains(JavaModifier.PUBLIC)
                || element.getModifiers().contains(JavaModifier.PROTECTED);
    }
}
