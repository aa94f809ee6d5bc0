package dev.treadle.million;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * Bytes that this JVM holds.
 *
 * @param heap live objects, which include the stacks of parked virtual threads
 * @param offHeap what platform threads use outside the heap, mostly stacks
 * @param reserved the address space that is set aside for those threads
 */
record Memory(long heap, long offHeap, long reserved) {
    private static final Pattern THREADS = Pattern.compile("Thread \\(reserved=(\\d+)B?, committed=(\\d+)B?\\)");

    static Memory inUse() throws JMException {
        Matcher threads = THREADS.matcher(nativeMemory());
        if (!threads.find()) {
            throw new IllegalStateException("start the JVM with -XX:NativeMemoryTracking=summary");
        }
        System.gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        return new Memory(heap, Long.parseLong(threads.group(2)), Long.parseLong(threads.group(1)));
    }

    /** The memory of the machine, or of the container. */
    static long ofMachine() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    Memory minus(Memory earlier) {
        return new Memory(heap - earlier.heap, offHeap - earlier.offHeap, reserved - earlier.reserved);
    }

    Memory each(int count) {
        return new Memory(heap / count, offHeap / count, reserved / count);
    }

    /** What {@code jcmd PID VM.native_memory} prints. */
    private static String nativeMemory() throws JMException {
        return (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmNativeMemory",
                        new Object[] {new String[] {"summary", "scale=1"}},
                        new String[] {String[].class.getName()});
    }
}
