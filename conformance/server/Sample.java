import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Random;
import java.util.zip.CRC32;

/**
 * Writes a sparse file of a given size, and prints its CRC-32 and size. Islands of random bytes make a lost,
 * repeated or misplaced block change the checksum, at a small cost in disk space.
 */
public final class Sample {
    private static final int ISLAND_BYTES = 512;
    private static final int STRIDE_BYTES = 250_007;

    public static void main(String[] args) throws IOException {
        long size = Long.parseLong(args[1]);
        Random random = new Random(size);
        CRC32 crc = new CRC32();
        byte[] island = new byte[ISLAND_BYTES];
        byte[] zeros = new byte[STRIDE_BYTES];
        try (RandomAccessFile file = new RandomAccessFile(args[0], "rw")) {
            file.setLength(size);
            for (long at = 0; at < size; at += STRIDE_BYTES) {
                int stride = (int) Math.min(STRIDE_BYTES, size - at);
                int filled = Math.min(ISLAND_BYTES, stride);
                random.nextBytes(island);
                file.seek(at + stride - filled);
                file.write(island, 0, filled);
                crc.update(zeros, 0, stride - filled);
                crc.update(island, 0, filled);
            }
        }
        System.out.println(crc.getValue() + " " + size);
    }
}
