package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The blocks of a PEM file, read as RFC 7468 §2 asks: any line ending, and text between blocks ignored. */
final class Pem {
    private static final String BEGIN = "-----BEGIN";
    private static final String END = "-----END";
    private static final String DEK_INFO = "DEK-Info:";
    private static final Pattern BEGIN_LINE = Pattern.compile(BEGIN + "\\h+([A-Z0-9 ]{1,40})-----");
    private static final Pattern SPACES = Pattern.compile("\\h+");

    private final Content file;
    private final List<Block> blocks;

    /** One block, still in Base64. {@code dekInfo} is the header of a traditionally encrypted key (RFC 1421 §4.6.1.3). */
    record Block(String label, int line, @Nullable String dekInfo, String base64) {
        @Override
        public String toString() {
            return label + " block at line " + line;
        }
    }

    private Pem(Content file, List<Block> blocks) {
        this.file = file;
        this.blocks = blocks;
    }

    static Pem parse(Content file) throws IOException {
        List<String> lines = lines(file.bytes());
        List<Block> blocks = new ArrayList<>();
        int next = 0;
        while (next < lines.size()) {
            String line = lines.get(next++);
            Matcher begin = BEGIN_LINE.matcher(line);
            if (begin.matches()) {
                int end = next;
                while (end < lines.size() && !lines.get(end).startsWith("-----")) {
                    end++;
                }
                Block block = block(begin.group(1), next, lines.subList(next, end));
                if (end == lines.size() || !lines.get(end).equals(END + " " + block.label() + "-----")) {
                    throw file.error("is truncated: the " + block + " has no END line");
                }
                blocks.add(block);
                next = end + 1;
            } else if (line.startsWith(BEGIN) || (next == lines.size() && !line.isEmpty() && BEGIN.startsWith(line))) {
                throw file.error("is truncated or has lost its line breaks: line " + next + " is no whole BEGIN line");
            } else if (line.startsWith(END)) {
                throw file.error("is damaged: the END at line " + next + " has no BEGIN line");
            }
        }
        if (blocks.isEmpty()) {
            throw file.error(
                    KeyStores.isBinary(file.bytes())
                            ? "is DER or a key store, not PEM: convert DER with openssl's -inform DER, and give a key"
                                    + " store to keyStore or trustStore"
                            : "is not PEM: it has no -----BEGIN line");
        }
        return new Pem(file, blocks);
    }

    private static List<String> lines(byte[] bytes) {
        // Windows PowerShell redirects to UTF-16, which starts with a byte order mark: FE FF or FF FE.
        String text = new String(bytes, (bytes[0] & 0xfe) == 0xfe ? UTF_16 : UTF_8);
        // Joining files with cat leaves marks in the middle, and BEGIN on the END line of one with no final newline.
        return text.replace("\uFEFF", "")
                .replace("-----" + BEGIN, "-----\n" + BEGIN)
                .lines()
                .map(line -> SPACES.matcher(line).replaceAll(" ").strip())
                .toList();
    }

    private static Block block(String label, int line, List<String> body) {
        String dekInfo = null;
        StringBuilder base64 = new StringBuilder();
        for (String text : body) {
            if (text.startsWith(DEK_INFO)) {
                dekInfo = text.substring(DEK_INFO.length()).replace(" ", "");
            } else if (!text.startsWith("Proc-Type:")) {
                base64.append(text.replace(" ", ""));
            }
        }
        return new Block(label, line, dekInfo, base64.toString());
    }

    /** Every certificate, in the file's order. There is at least one. */
    List<X509Certificate> certificates() throws IOException {
        List<X509Certificate> certificates = new ArrayList<>();
        for (Block block : blocks) {
            if (block.label().equals("CERTIFICATE")) {
                try {
                    certificates.add((X509Certificate) CertificateFactory.getInstance("X.509")
                            .generateCertificate(new ByteArrayInputStream(decode(block))));
                } catch (CertificateException e) {
                    throw file.error("is damaged: the " + block + " is no X.509 certificate (" + e.getMessage() + ")");
                }
            }
        }
        if (certificates.isEmpty()) {
            throw lacks("certificate");
        }
        return certificates;
    }

    /** The one private key. */
    Block key() throws IOException {
        List<Block> keys = keys();
        if (keys.isEmpty()) {
            throw lacks("private key");
        }
        if (keys.size() > 1) {
            throw file.error("holds " + keys.size() + " private keys: give each a file of its own");
        }
        return keys.getFirst();
    }

    boolean hasKey() {
        return !keys().isEmpty();
    }

    byte[] decode(Block block) throws IOException {
        try {
            return Base64.getDecoder().decode(block.base64());
        } catch (IllegalArgumentException _) {
            throw file.error("is damaged: the " + block + " is not valid Base64");
        }
    }

    private List<Block> keys() {
        return blocks.stream()
                .filter(block -> block.label().endsWith("PRIVATE KEY"))
                .toList();
    }

    private IOException lacks(String wanted) {
        return file.error("holds no " + wanted + ", only "
                + blocks.stream().map(Block::label).distinct().collect(Collectors.joining(", ")));
    }
}
