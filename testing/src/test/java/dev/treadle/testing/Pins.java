package dev.treadle.testing;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Runs code where a virtual thread cannot unmount. */
final class Pins {
    // Public, because each copy of the initialiser is in a class loader of its own.
    public interface Action {
        ScopedValue<Action> CURRENT = ScopedValue.newInstance();

        void run() throws Exception;

        static void runCurrent() {
            try {
                CURRENT.get().run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static final class Initializer {
        static {
            Action.runCurrent();
        }

        private Initializer() {}
    }

    private static final class OneClassLoader extends ClassLoader {
        OneClassLoader() {
            super(Pins.class.getClassLoader());
        }

        void initializeCopy() {
            String name = Initializer.class.getName();
            try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
                byte[] bytes = in.readAllBytes();
                defineClass(name, bytes, 0, bytes.length);
                Class.forName(name, true, this);
            } catch (IOException | ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private Pins() {}

    static void forOneMillisecond() {
        inInitializer(() -> Thread.sleep(1));
    }

    static void inInitializer(Action action) {
        ScopedValue.where(Action.CURRENT, action).run(new OneClassLoader()::initializeCopy);
    }

    @SuppressWarnings("restricted")
    static void underNativeFrame(Action action) {
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle target =
                    MethodHandles.lookup().findStatic(Action.class, "runCurrent", MethodType.methodType(void.class));
            MemorySegment stub = Linker.nativeLinker().upcallStub(target, FunctionDescriptor.ofVoid(), arena);
            MethodHandle call = Linker.nativeLinker().downcallHandle(stub, FunctionDescriptor.ofVoid());
            ScopedValue.where(Action.CURRENT, action).call(() -> call.invoke());
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
