package dev.treadle.concurrent;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLTransientException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * Returns a permit when a connection is closed. Statements, result sets and metadata are wrapped as well, because each
 * leads back to the connection, and a close by that road must count too.
 *
 * @param maker the proxy that this one came from, which is null for the connection
 */
record LimitedConnection(
        Object target, Limit.Permit permit, @Nullable Object maker) implements InvocationHandler {

    static Connection wrap(Connection connection, Limit.Permit permit) {
        return (Connection) proxy(Connection.class, new LimitedConnection(connection, permit, null));
    }

    static Connection targetOf(Connection connection) {
        return Proxy.isProxyClass(connection.getClass())
                        && Proxy.getInvocationHandler(connection) instanceof LimitedConnection own
                ? (Connection) own.target
                : connection;
    }

    private static Object proxy(Class<?> type, LimitedConnection handler) {
        return Proxy.newProxyInstance(LimitedConnection.class.getClassLoader(), new Class<?>[] {type}, handler);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        if (name.equals("equals")) {
            return proxy == arguments[0];
        }
        if (name.equals("unwrap") && ((Class<?>) arguments[0]).isInstance(proxy)) {
            return proxy;
        }
        try {
            Object result = method.invoke(target, arguments);
            // An abort that throws leaves the connection open. One that is found closed was closed behind the proxy.
            if (maker == null && (name.equals("abort") || (name.equals("isClosed") && Boolean.TRUE.equals(result)))) {
                permit.close();
            }
            return result == null ? null : guard(result, method.getReturnType(), proxy);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof SQLTransientException) {
                permit.fail();
            }
            throw e.getTargetException();
        } finally {
            if (maker == null && name.equals("close")) {
                permit.close();
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private Object guard(Object result, Class<?> type, Object proxy) {
        if (!type.isInterface()) {
            return result;
        }
        boolean isConnection = type == Connection.class;
        if (!isConnection
                && type != ResultSet.class
                && type != DatabaseMetaData.class
                && !Statement.class.isAssignableFrom(type)) {
            return result;
        }
        for (Object earlier = maker; earlier != null; ) {
            LimitedConnection handler = (LimitedConnection) Proxy.getInvocationHandler(earlier);
            if (isConnection ? handler.maker == null : handler.target == result) {
                return earlier;
            }
            earlier = handler.maker;
        }
        return proxy(type, new LimitedConnection(result, permit, proxy));
    }
}
