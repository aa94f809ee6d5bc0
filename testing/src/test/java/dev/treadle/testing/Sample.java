package dev.treadle.testing;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIf;

/** Marks tests that only {@link Samples} runs. Many are meant to fail, and an IDE or a wildcard would find them too. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIf("dev.treadle.testing.Samples#areRunning")
@interface Sample {}
