package dev.treadle.microprofile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import dev.treadle.microprofile.bank.Account;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.context.Dependent;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.event.Startup;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Application;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Applications of a few listed classes. Each that fails must leave the process fit for the next. */
class StartTest {
    @Dependent
    static class Disagreeing {
        @Limited(value = "db", concurrency = 1)
        void one() {}

        @Limited(value = "db", concurrency = 2)
        void two() {}
    }

    @Dependent
    static class Unbounded {
        @Limited("cache")
        void read() {}
    }

    @Path("/")
    @RunOn("sums")
    public static class Root {
        @GET
        public String index() {
            return "" + Thread.currentThread().isVirtual();
        }

        @GET
        @Path("{any: .+}")
        @RunOn(RunOn.VIRTUAL)
        public String any(@PathParam("any") String any) {
            return any + " " + Thread.currentThread().isVirtual();
        }
    }

    @Path("hidden")
    public static class Hidden {
        @GET
        public String get() {
            return "published";
        }
    }

    public static class Choosy extends Application {
        @Override
        public Set<Class<?>> getClasses() {
            return Set.of(Root.class);
        }
    }

    @ApplicationScoped
    static class Seed {
        @PersistenceContext(unitName = "books")
        EntityManager entities;

        @Transactional
        void plant(@Observes Startup event) {
            entities.createNativeQuery("insert into Account values ('seed')").executeUpdate();
        }

        Account find() {
            return entities.find(Account.class, "seed");
        }
    }

    @Test
    void aMistakeStopsTheStartAndIsNamed() {
        assertThatThrownBy(Running.onAnyPort().add(Disagreeing.class)::start)
                .hasMessageContaining("two annotations of 'db' disagree");
        assertThatThrownBy(Running.onAnyPort().add(Unbounded.class)::start)
                .hasMessageContainingAll("cache", "concurrency");
        assertThatThrownBy(Running.onAnyPort().add(Account.class)::start)
                .hasMessageContaining("datasource.url is not set");
        assertThatThrownBy(Running.onAnyPort().set("datasource.url", "jdbc:nope:x")::start)
                .hasMessageContainingAll("datasource.url: cannot connect", "driver");
        assertThatThrownBy(Running.onAnyPort().set("datasource.url", "jdbc:h2:mem:missing;IFEXISTS=TRUE")::start)
                .hasMessageContainingAll("datasource.url: cannot connect", "not found");
        assertThatThrownBy(Running.onAnyPort().set("treadle.server.prot", "1")::start)
                .hasMessageContaining("treadle.server.port");
    }

    @Test
    void anApplicationChoosesItsClassesAndObservationHasAPortOfItsOwn() throws IOException {
        try (MicroProfile application = Running.onAnyPort()
                        .add(Root.class, Hidden.class, Choosy.class)
                        .set("observe.port", "0")
                        .start();
                Client client = Client.builder()
                        .baseUri(application.server().uri().toString())
                        .build()) {
            assertThat(client.send(Request.get("/")).body().text()).isEqualTo("false");
            assertThat(client.send(Request.get("/hidden")).body().text()).isEqualTo("hidden true");
            int port = ((InetSocketAddress) application.server().addresses().getLast()).getPort();
            assertThat(client.send(Request.get("http://127.0.0.1:" + port + "/observe/metrics"))
                            .body()
                            .text())
                    .contains("limit=\"sums\"");
        }
    }

    @Test
    void aUnitOfPersistenceXmlIsReadyForAStartUpObserver(@TempDir java.nio.file.Path folder) throws IOException {
        Files.writeString(Files.createDirectory(folder.resolve("META-INF")).resolve("persistence.xml"), """
                <persistence xmlns="https://jakarta.ee/xml/ns/persistence" version="3.2">
                  <persistence-unit name="books">
                    <class>dev.treadle.microprofile.bank.Account</class>
                    <properties>
                      <property name="jakarta.persistence.schema-generation.database.action" value="create"/>
                    </properties>
                  </persistence-unit>
                </persistence>
                """);
        Thread thread = Thread.currentThread();
        ClassLoader usual = thread.getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()}, usual)) {
            thread.setContextClassLoader(loader);
            try (MicroProfile application = Running.onAnyPort()
                    .add(Seed.class)
                    .set("datasource.url", "jdbc:h2:mem:books")
                    .set("observe.enabled", "false")
                    .start()) {
                assertThat(application.bean(Seed.class).find()).isNotNull();
            }
        } finally {
            thread.setContextClassLoader(usual);
        }
    }
}
