package dev.treadle.benchmarks.common;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * What a workload asks of a server beyond plain HTTP/1.1. It is a server's second argument, and the third is the
 * folder of the files named here. A server that is given only its port must load nothing that these need.
 */
public enum Setup {
    /** Only the further routes, which every setup has. */
    ROUTES,
    H2,
    /** HTTP/1.1 or HTTP/2, as the client chooses. */
    TLS,
    STREAMS,
    DEADLINE,
    POOL,
    /** {@code /call} calls the back end, and {@code /pages/*} is forwarded to it. */
    DOWNSTREAM,
    /** No server but a client, run by {@link Callers}. */
    CLIENT,
    GRPC,
    GRPC_CLIENT,
    /** {@code /json}, {@code /static/*}, {@code /form/disk} and {@code /form/stream}. */
    WEB,
    WEB_TLS,
    /** {@code /text}, compressed. It stands apart because compression stops Vert.x from sending files by the kernel. */
    GZIP,
    /** Metrics and an access log. */
    OBSERVED,
    /** One Spring Boot application, on each server. */
    SPRING,
    /** One Jakarta REST resource, on each server. */
    REST;

    public static final String KEY_STORE = "server.p12";
    public static final String KEY_STORE_PASSWORD = "benchmark";
    public static final String KEY_ALIAS = "localhost";
    public static final String CIPHER = "TLS_AES_128_GCM_SHA256";
    public static final int FILE_BYTES = 1024 * 1024;
    /** The size of each write of {@code /stream}, whose reply is as long as that of {@code /file}. */
    public static final int WRITE_BYTES = 8 * 1024;

    public static final int GZIP_LEVEL = 1;
    public static final String STATIC_FILES = "static";

    public boolean isTls() {
        return this == TLS || this == WEB_TLS;
    }

    /** Whether it needs libraries that no other setup may load. */
    public boolean isWeb() {
        return this == WEB || this == WEB_TLS || this == GZIP || this == OBSERVED;
    }

    public static Path staticFiles(String[] args) {
        return Path.of(args[2], STATIC_FILES);
    }

    public static Setup of(String[] args) {
        return valueOf(args[1]);
    }

    public static Path keyStore(String[] args) {
        return Path.of(args[2], KEY_STORE);
    }

    /** Trusts the servers' certificate and no other. */
    public static SSLContext trusting(Path keyStore) throws IOException {
        try {
            var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(KeyStore.getInstance(keyStore.toFile(), KEY_STORE_PASSWORD.toCharArray()));
            SSLContext context = SSLContext.getInstance("TLSv1.3");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot use " + keyStore, e);
        }
    }

    /** The reply of {@code /file}. */
    public static Path file(String[] args) {
        return Path.of(args[2], fileName(FILE_BYTES));
    }

    /** The name of a file of that many {@code x}. */
    public static String fileName(int bytes) {
        return bytes + ".txt";
    }
}
