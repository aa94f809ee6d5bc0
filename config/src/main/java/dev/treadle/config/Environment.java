package dev.treadle.config;

import io.smallrye.config.EnvConfigSource;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.microprofile.config.spi.ConfigSource;

/** Tells the variables that somebody set from those that Kubernetes and SmallRye add. */
final class Environment {
    /** Kubernetes sets these for each service, one whose name starts with treadle included. */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            "\\w+_(SERVICE_HOST|SERVICE_PORT(_\\w+)?|PORT_\\d+_(TCP|UDP|SCTP)\\w*)=.*|\\w+_PORT=(tcp|udp|sctp)://.*");

    private Environment() {}

    /** Without the link to a service named treadle-server, which would hide the port that a file sets. */
    static ConfigSource source(Map<String, String> variables, int ordinal) {
        Map<String, String> kept = new HashMap<>(variables);
        kept.entrySet()
                .removeIf(entry -> isLink(entry.getKey(), entry.getValue()) && Keys.read(entry.getKey()) != null);
        return new EnvConfigSource(kept, ordinal);
    }

    /** SmallRye lists each variable a second time, in lower case with dots. */
    static List<String> names(EnvConfigSource source) {
        Set<String> variables = source.getPropertyNames().stream()
                .filter(name -> name.matches("\\w+"))
                .map(Environment::letters)
                .collect(Collectors.toSet());
        return source.getPropertyNames().stream()
                .filter(name -> name.matches("\\w+") || !variables.contains(letters(name)))
                .filter(name -> !isLink(name, String.valueOf(source.getValue(name))))
                .toList();
    }

    private static String letters(String name) {
        return Keys.squashed(name.toLowerCase(Locale.ROOT));
    }

    private static boolean isLink(String name, String value) {
        return SERVICE_LINK.matcher(name + "=" + value).matches();
    }
}
