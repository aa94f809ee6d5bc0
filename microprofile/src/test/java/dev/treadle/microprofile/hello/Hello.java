package dev.treadle.microprofile.hello;

import dev.treadle.microprofile.MicroProfile;
import jakarta.annotation.PreDestroy;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.io.IOException;

@Path("hello")
@ApplicationScoped
public class Hello {
    @GET
    public String hello() {
        return "Hello";
    }

    @PreDestroy
    void stop() {
        System.out.println("destroyed");
    }

    public static void main(String[] args) throws IOException {
        MicroProfile.start(Hello.class);
    }
}
