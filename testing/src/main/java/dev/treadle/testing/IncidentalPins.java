package dev.treadle.testing;

import java.util.List;

/**
 * Tells the pins that come with a cold JVM from those that code asks for. Threads that first use a class at the same
 * time wait for each other while pinned, for as long as the machine's load makes them, so duration is no guide.
 */
final class IncidentalPins {
    private IncidentalPins() {}

    static boolean include(Pin pin) {
        // If the initialiser itself blocks, that is a pin of its own.
        if (pin.reason().startsWith("Waited for initialization")) {
            return true;
        }
        boolean monitor = pin.operation().equals("Contended monitor enter");
        // The JVM links a class under a monitor, and inside an initialiser reports that just like a synchronized block.
        if (monitor && !pin.reason().startsWith("Native or VM frame")) {
            return true;
        }
        return loadsClass(pin.stack()) || withinJdk(pin.stack(), monitor);
    }

    private static boolean loadsClass(List<StackTraceElement> stack) {
        return stack.stream()
                .takeWhile(frame -> !isInitializer(frame))
                .anyMatch(frame -> frame.getMethodName().equals("loadClass"));
    }

    /** Whether the JDK's frames on top of the stack wait for a lock of their own, or initialise or link something. */
    private static boolean withinJdk(List<StackTraceElement> stack, boolean monitor) {
        boolean locking = monitor;
        for (StackTraceElement frame : stack) {
            String type = frame.getClassName();
            if (!type.startsWith("java.") && !type.startsWith("jdk.") && !type.startsWith("sun.")) {
                return false;
            }
            if (type.startsWith("java.util.concurrent.locks.")) {
                locking |= frame.getMethodName().startsWith("lock");
            } else if (locking || isInitializer(frame) || type.equals("java.lang.invoke.MethodHandleNatives")) {
                return true;
            }
        }
        return false;
    }

    private static boolean isInitializer(StackTraceElement frame) {
        return frame.getMethodName().equals("<clinit>");
    }
}
