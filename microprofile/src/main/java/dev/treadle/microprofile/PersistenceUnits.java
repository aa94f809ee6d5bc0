package dev.treadle.microprofile;

import jakarta.enterprise.context.Dependent;
import jakarta.enterprise.inject.spi.Annotated;
import jakarta.enterprise.inject.spi.AnnotatedParameter;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.enterprise.inject.spi.InjectionPoint;
import jakarta.persistence.Converter;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.Persistence;
import jakarta.persistence.PersistenceConfiguration;
import jakarta.persistence.PersistenceContext;
import jakarta.persistence.PersistenceContextType;
import jakarta.persistence.PersistenceUnit;
import jakarta.persistence.PersistenceUnitTransactionType;
import jakarta.persistence.SynchronizationType;
import java.net.URL;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.glassfish.jersey.server.ResourceConfig;
import org.hibernate.engine.transaction.jta.platform.internal.NarayanaJtaPlatform;
import org.hibernate.jpa.boot.spi.PersistenceXmlParser;
import org.jboss.weld.environment.se.ContainerLifecycleObserver;
import org.jboss.weld.environment.se.Weld;
import org.jboss.weld.injection.spi.JpaInjectionServices;
import org.jboss.weld.injection.spi.ResourceReferenceFactory;
import org.jboss.weld.injection.spi.helpers.SimpleResourceReference;
import org.jspecify.annotations.Nullable;

/** Hibernate on the data source: the units of {@code persistence.xml}, or else one of all the application's entities. */
final class PersistenceUnits implements Part, JpaInjectionServices {
    private static final String XML = "META-INF/persistence.xml";

    private final Discovery classes;
    private final Map<String, Object> properties = new HashMap<>();

    /** The names in the file. */
    private final Set<String> declared;

    private final Map<String, Unit> units = new ConcurrentHashMap<>();

    private final class Unit {
        private final String name;
        private final EntityManager manager = ManagedEntityManager.of(this::factory);
        private volatile @Nullable EntityManagerFactory made;

        Unit(String name) {
            this.name = name;
        }

        EntityManagerFactory factory() {
            EntityManagerFactory factory = made;
            return factory == null ? make() : factory;
        }

        private synchronized EntityManagerFactory make() {
            if (made == null) {
                made = declared.isEmpty() ? ofEntities() : Persistence.createEntityManagerFactory(name, properties);
            }
            return made;
        }
    }

    PersistenceUnits(Settings settings, Discovery classes, Database database) {
        this.classes = classes;
        properties.put("jakarta.persistence.jtaDataSource", database.source());
        properties.put("jakarta.persistence.transactionType", "JTA");
        properties.put("hibernate.transaction.jta.platform", new NarayanaJtaPlatform());
        properties.putAll(settings.startingWith("hibernate."));
        properties.putAll(settings.startingWith("jakarta.persistence."));
        List<URL> files =
                Thread.currentThread().getContextClassLoader().resources(XML).toList();
        declared = files.isEmpty()
                ? Set.of()
                : new TreeSet<>(PersistenceXmlParser.create().parse(files).keySet());
    }

    private EntityManagerFactory ofEntities() {
        PersistenceConfiguration unit = new PersistenceConfiguration("default")
                .transactionType(PersistenceUnitTransactionType.JTA)
                .properties(properties);
        classes.annotated(jakarta.persistence.Entity.class, Embeddable.class, MappedSuperclass.class, Converter.class)
                .forEach(unit::managedClass);
        return unit.createEntityManagerFactory();
    }

    private Unit unit(String name) {
        if (declared.isEmpty()) {
            return units.computeIfAbsent("", Unit::new);
        }
        String meant =
                name.isEmpty() && declared.size() == 1 ? declared.iterator().next() : name;
        if (!declared.contains(meant)) {
            throw new IllegalArgumentException("unitName is '" + name + "', but " + XML + " has " + declared);
        }
        return units.computeIfAbsent(meant, Unit::new);
    }

    @Override
    public void addTo(Weld cdi) {
        cdi.addServices(this)
                .addContainerLifecycleObserver(ContainerLifecycleObserver.afterBeanDiscovery()
                        .notify((event, beans) -> {
                            properties.put("jakarta.persistence.bean.manager", beans);
                            // An application may have a producer of its own.
                            if (beans.getBeans(EntityManager.class).isEmpty() && declared.size() <= 1) {
                                event.addBean()
                                        .types(EntityManager.class)
                                        .scope(Dependent.class)
                                        .createWith(_ -> unit("").manager);
                            }
                        }));
    }

    /** Starts the units now, so that a wrong mapping or URL stops the start and no request waits for them. */
    @Override
    public void addTo(ResourceConfig rest, BeanManager beans) {
        if (!classes.annotated(jakarta.persistence.Entity.class).isEmpty() && declared.size() <= 1) {
            unit("");
        }
        units.values().forEach(Unit::factory);
    }

    @Override
    public ResourceReferenceFactory<EntityManager> registerPersistenceContextInjectionPoint(InjectionPoint point) {
        PersistenceContext wanted = member(point).getAnnotation(PersistenceContext.class);
        if (wanted.type() != PersistenceContextType.TRANSACTION
                || wanted.synchronization() != SynchronizationType.SYNCHRONIZED) {
            throw new IllegalArgumentException(point.getMember()
                    + " asks for an extended or unsynchronized persistence context; use @PersistenceUnit");
        }
        Unit unit = unit(wanted.unitName());
        return () -> new SimpleResourceReference<>(unit.manager);
    }

    @Override
    public ResourceReferenceFactory<EntityManagerFactory> registerPersistenceUnitInjectionPoint(InjectionPoint point) {
        Unit unit = unit(member(point).getAnnotation(PersistenceUnit.class).unitName());
        return () -> new SimpleResourceReference<>(unit.factory());
    }

    private static Annotated member(InjectionPoint point) {
        return point.getAnnotated() instanceof AnnotatedParameter<?> parameter
                ? parameter.getDeclaringCallable()
                : point.getAnnotated();
    }

    @Override
    public void cleanup() {}

    @Override
    public void close() {
        for (Unit unit : units.values()) {
            EntityManagerFactory factory = unit.made;
            if (factory != null && factory.isOpen()) {
                factory.close();
            }
        }
    }
}
