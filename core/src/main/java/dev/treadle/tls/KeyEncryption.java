package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.nio.CharBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.spec.InvalidKeySpecException;
import java.util.Arrays;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/** Decrypts private keys. The message of a {@link NoSuchAlgorithmException} is the name of what is lacking. */
final class KeyEncryption {
    private static final String PBES2 = "1.2.840.113549.1.5.13";
    private static final String PBKDF2 = "1.2.840.113549.1.5.12";
    private static final String SCRYPT = "1.3.6.1.4.1.11591.4.11";
    private static final int MAX_ITERATIONS = 10_000_000;
    private static final int TRADITIONAL_SALT_BYTES = 8;

    private record Cbc(String algorithm, int keyBytes) {
        /** By OpenSSL's name or by object identifier (RFC 8018 §B.2). */
        static Cbc named(String name) throws NoSuchAlgorithmException {
            return switch (name) {
                case "AES-128-CBC", "2.16.840.1.101.3.4.1.2" -> new Cbc("AES", 16);
                case "AES-192-CBC", "2.16.840.1.101.3.4.1.22" -> new Cbc("AES", 24);
                case "AES-256-CBC", "2.16.840.1.101.3.4.1.42" -> new Cbc("AES", 32);
                case "DES-EDE3-CBC", "1.2.840.113549.3.7" -> new Cbc("DESede", 24);
                default -> throw new NoSuchAlgorithmException("the cipher " + Log.quote(name) + " (not AES or 3DES)");
            };
        }

        byte[] decrypt(byte[] key, byte[] iv, byte[] encrypted) throws GeneralSecurityException {
            Cipher cipher = Cipher.getInstance(algorithm + "/CBC/PKCS5Padding");
            cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(key, 0, keyBytes, algorithm), new IvParameterSpec(iv));
            return cipher.doFinal(encrypted);
        }
    }

    private KeyEncryption() {}

    /** RFC 8018 §A.4. The JDK's own PBES2 lacks 3DES, the default of {@code openssl req} in 3.0. */
    static byte[] decryptPkcs8(byte[] der, char[] password) throws GeneralSecurityException {
        Der info = new Der(der).sequence();
        Der algorithm = info.sequence();
        String scheme = algorithm.oid();
        if (!scheme.equals(PBES2)) {
            return decryptPbes1(der, scheme, password);
        }
        Der parameters = algorithm.sequence();
        Der derivation = parameters.sequence();
        Der encryption = parameters.sequence();
        Cbc cipher = Cbc.named(encryption.oid());
        byte[] key = derive(derivation, password, cipher.keyBytes());
        return cipher.decrypt(key, encryption.read(Der.OCTET_STRING), info.read(Der.OCTET_STRING));
    }

    /** RFC 8018 §A.2. */
    private static byte[] derive(Der derivation, char[] password, int keyBytes) throws GeneralSecurityException {
        String function = derivation.oid();
        if (!function.equals(PBKDF2)) {
            throw new NoSuchAlgorithmException(function.equals(SCRYPT) ? "scrypt" : "the key derivation " + function);
        }
        Der parameters = derivation.sequence();
        byte[] salt = parameters.read(Der.OCTET_STRING);
        int iterations = parameters.integer();
        if (iterations > MAX_ITERATIONS) {
            throw new NoSuchAlgorithmException("more than " + MAX_ITERATIONS + " iterations");
        }
        if (parameters.nextIs(Der.INTEGER)) {
            parameters.read(Der.INTEGER); // The key's length, which the cipher has already told.
        }
        String digest =
                parameters.nextIs(Der.SEQUENCE) ? digest(parameters.sequence().oid()) : "SHA1";
        return SecretKeyFactory.getInstance("PBKDF2WithHmac" + digest)
                .generateSecret(new PBEKeySpec(password, salt, iterations, 8 * keyBytes))
                .getEncoded();
    }

    /** RFC 8018 §B.1. */
    private static String digest(String hmac) throws NoSuchAlgorithmException {
        return switch (hmac) {
            case "1.2.840.113549.2.7" -> "SHA1";
            case "1.2.840.113549.2.8" -> "SHA224";
            case "1.2.840.113549.2.9" -> "SHA256";
            case "1.2.840.113549.2.10" -> "SHA384";
            case "1.2.840.113549.2.11" -> "SHA512";
            default -> throw new NoSuchAlgorithmException("the HMAC " + hmac);
        };
    }

    private static byte[] decryptPbes1(byte[] der, String scheme, char[] password) throws GeneralSecurityException {
        // The JDK drops the top bit of each byte here, so the right password would be reported as wrong.
        if (CharBuffer.wrap(password).chars().anyMatch(c -> c > 0x7f)) {
            throw new NoSuchAlgorithmException("a scheme older than PBES2 with a password that is not ASCII");
        }
        try {
            EncryptedPrivateKeyInfo info = new EncryptedPrivateKeyInfo(der);
            return info.getKeySpec(
                            SecretKeyFactory.getInstance(info.getAlgName()).generateSecret(new PBEKeySpec(password)))
                    .getEncoded();
        } catch (NoSuchAlgorithmException e) {
            throw new NoSuchAlgorithmException("the encryption scheme " + scheme, e);
        } catch (IOException e) {
            throw new InvalidKeySpecException(e);
        }
    }

    /** OpenSSL's {@code EVP_BytesToKey} with MD5 and one round, salted with the start of the IV. */
    static byte[] decryptTraditional(byte[] encrypted, String dekInfo, char[] password)
            throws GeneralSecurityException {
        int comma = dekInfo.indexOf(',');
        if (comma < 0) {
            throw new InvalidKeySpecException("DEK-Info has no IV");
        }
        Cbc cipher = Cbc.named(dekInfo.substring(0, comma));
        byte[] iv = HexFormat.of().parseHex(dekInfo.substring(comma + 1));
        MessageDigest md5 = MessageDigest.getInstance("MD5");
        byte[] key = new byte[2 * md5.getDigestLength()];
        byte[] previous = {};
        for (int filled = 0; filled < key.length; filled += previous.length) {
            md5.update(previous);
            md5.update(UTF_8.encode(CharBuffer.wrap(password)));
            previous = md5.digest(Arrays.copyOf(iv, TRADITIONAL_SALT_BYTES));
            System.arraycopy(previous, 0, key, filled, previous.length);
        }
        return cipher.decrypt(key, iv, encrypted);
    }
}
