package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import org.glassfish.jersey.internal.inject.InjectionManager;
import org.glassfish.jersey.server.spi.ExternalRequestContext;
import org.glassfish.jersey.server.spi.ExternalRequestScope;
import org.jspecify.annotations.Nullable;

/** Lends a request's beans to the thread that resumes its {@code AsyncResponse}, which runs the filters and writers. */
final class ResumedScope implements ExternalRequestScope<@Nullable RequestBeans> {
    private record Loan(
            RequestBeans beans,
            Registration entered,
            @Nullable Loan outer) {}

    private static final ThreadLocal<@Nullable Loan> LOANS = new ThreadLocal<>();

    /** Spares an application that resumes nothing a thread-local in each request. */
    private volatile boolean used;

    @Override
    public ExternalRequestContext<@Nullable RequestBeans> open(InjectionManager services) {
        return new ExternalRequestContext<>(RequestBeans.current());
    }

    @Override
    public void suspend(ExternalRequestContext<@Nullable RequestBeans> context, InjectionManager services) {}

    @Override
    public void resume(ExternalRequestContext<@Nullable RequestBeans> context, InjectionManager services) {
        RequestBeans beans = context.getContext();
        if (beans != null && !beans.equals(RequestBeans.current())) {
            used = true;
            LOANS.set(new Loan(beans, beans.enter(), LOANS.get()));
        }
    }

    @Override
    public void close() {
        Loan loan = used ? LOANS.get() : null;
        if (loan != null) {
            loan.entered.close();
            LOANS.set(loan.outer);
        }
    }
}
