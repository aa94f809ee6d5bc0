package dev.treadle.microprofile.shop;

import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;

public abstract class Ancestor {
    UriInfo uri;

    @Context
    public void setUri(UriInfo uri) {
        this.uri = uri;
    }
}
