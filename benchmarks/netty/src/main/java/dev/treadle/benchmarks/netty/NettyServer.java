package dev.treadle.benchmarks.netty;

import dev.treadle.benchmarks.common.Work;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import java.util.concurrent.TimeUnit;

/** Serves the routes on the port given as the only argument: native epoll, one loop per core. */
public final class NettyServer {
    private NettyServer() {}

    public static void main(String[] args) throws InterruptedException {
        int cores = Runtime.getRuntime().availableProcessors();
        // A loop of its own, or new connections would wait behind the requests of a busy one.
        var acceptor = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        var loops = new MultiThreadIoEventLoopGroup(cores, EpollIoHandler.newFactory());
        var _ = loops.scheduleAtFixedRate(Routes::refreshDate, 1, 1, TimeUnit.SECONDS);
        // Body chunks as large as a read, in place of 8 KiB.
        HttpDecoderConfig decoding = new HttpDecoderConfig().setMaxChunkSize(64 * 1024);
        new ServerBootstrap()
                .group(acceptor, loops)
                .channel(EpollServerSocketChannel.class)
                .option(ChannelOption.SO_BACKLOG, Work.BACKLOG)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(new HttpResponseEncoder(), new HttpRequestDecoder(decoding), new Routes());
                    }
                })
                .bind(Work.HOST, Integer.parseInt(args[0]))
                .sync()
                .channel()
                .closeFuture()
                .sync();
    }
}
