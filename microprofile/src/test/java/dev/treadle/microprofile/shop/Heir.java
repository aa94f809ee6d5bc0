package dev.treadle.microprofile.shop;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;

@Path("heir")
public class Heir extends Ancestor {
    @GET
    public String path() {
        return uri.getPath();
    }
}
