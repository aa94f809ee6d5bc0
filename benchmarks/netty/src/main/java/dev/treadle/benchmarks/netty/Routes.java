package dev.treadle.benchmarks.netty;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.benchmarks.common.Work;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Answers the requests of one connection. Replies are flushed once per read, so pipelined ones leave together. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught through the void promise.
final class Routes extends ChannelInboundHandlerAdapter {
    private static final String BYTES = "/bytes/";
    private static final AsciiString CONTENT_TYPE = AsciiString.cached(Work.CONTENT_TYPE);
    private static final ByteBuf HELLO = constant(Work.HELLO.getBytes(UTF_8));
    private static final Map<String, ByteBuf> BODIES = new ConcurrentHashMap<>();
    // Reply headers are constants and need no validation. Request headers do get it.
    private static final HttpHeadersFactory HEADERS =
            DefaultHttpHeadersFactory.headersFactory().withValidation(false);

    private static volatile AsciiString date = now();

    private String uri = "";
    private boolean keepAlive;
    private long received;
    private @Nullable CompositeByteBuf echo;

    static void refreshDate() {
        date = now();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void channelRead(ChannelHandlerContext context, Object message) {
        // The end of a bodiless request is this constant, which saves the interface checks below.
        if (message == LastHttpContent.EMPTY_LAST_CONTENT) {
            answer(context);
            return;
        }
        if (message instanceof HttpRequest request) {
            begin(context, request);
        }
        if (message instanceof HttpContent chunk) {
            receive(chunk.content());
            if (chunk instanceof LastHttpContent) {
                answer(context);
            }
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        context.flush();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (echo != null) {
            echo.release();
            echo = null;
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    private void begin(ChannelHandlerContext context, HttpRequest request) {
        if (request.decoderResult().isFailure()) {
            context.close();
            return;
        }
        uri = request.uri();
        keepAlive = HttpUtil.isKeepAlive(request);
        received = 0;
        if (uri.equals("/echo")) {
            echo = context.alloc().compositeBuffer(Integer.MAX_VALUE);
        }
    }

    private void receive(ByteBuf chunk) {
        received += chunk.readableBytes();
        if (echo != null) {
            echo.addComponent(true, chunk);
        } else {
            chunk.release();
        }
    }

    private void answer(ChannelHandlerContext context) {
        if (echo != null) {
            reply(context, HttpResponseStatus.OK, echo);
            echo = null;
            return;
        }
        switch (uri) {
            case "/plaintext" -> hello(context);
            case "/sleep" ->
                context.executor()
                        .schedule(
                                () -> {
                                    hello(context);
                                    context.flush();
                                },
                                Work.SLEEP_MILLIS,
                                TimeUnit.MILLISECONDS);
            case "/cpu" -> {
                Work.spin();
                hello(context);
            }
            case "/upload" ->
                reply(context, HttpResponseStatus.OK, Unpooled.copiedBuffer(Long.toString(received), UTF_8));
            default -> {
                if (uri.startsWith(BYTES)) {
                    ByteBuf body =
                            BODIES.computeIfAbsent(uri.substring(BYTES.length()), size -> constant(Work.body(size)));
                    reply(context, HttpResponseStatus.OK, body.duplicate());
                } else {
                    reply(context, HttpResponseStatus.NOT_FOUND, Unpooled.EMPTY_BUFFER);
                }
            }
        }
    }

    private void hello(ChannelHandlerContext context) {
        reply(context, HttpResponseStatus.OK, HELLO.duplicate());
    }

    private void reply(ChannelHandlerContext context, HttpResponseStatus status, ByteBuf body) {
        HttpHeaders headers = HEADERS.newHeaders()
                .add(HttpHeaderNames.CONTENT_TYPE, CONTENT_TYPE)
                .addInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes())
                .add(HttpHeaderNames.DATE, date);
        var response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, body, headers, EmptyHttpHeaders.INSTANCE);
        if (keepAlive) {
            context.write(response, context.voidPromise());
        } else {
            headers.add(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
            context.write(response).addListener(ChannelFutureListener.CLOSE);
        }
    }

    /** Direct, so that a write does not copy it. */
    private static ByteBuf constant(byte[] bytes) {
        return Unpooled.unreleasableBuffer(Unpooled.directBuffer(bytes.length).writeBytes(bytes));
    }

    private static AsciiString now() {
        return new AsciiString(DateFormatter.format(Date.from(Instant.now())));
    }
}
