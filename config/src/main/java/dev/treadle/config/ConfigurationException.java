package dev.treadle.config;

import java.util.Collection;
import java.util.List;

/** The configuration cannot be used. The message has a line for each fault, and never the value of a secret. */
public final class ConfigurationException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    private final String[] faults;

    ConfigurationException(Collection<String> faults) {
        super(
                faults.size() == 1
                        ? faults.iterator().next()
                        : faults.size() + " faults in the configuration:\n  " + String.join("\n  ", faults));
        this.faults = faults.toArray(String[]::new);
    }

    /** Each fault, as a sentence. */
    public List<String> faults() {
        return List.of(faults);
    }
}
