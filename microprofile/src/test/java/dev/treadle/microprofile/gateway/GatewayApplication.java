package dev.treadle.microprofile.gateway;

import jakarta.ws.rs.ApplicationPath;
import jakarta.ws.rs.core.Application;

@ApplicationPath("api/")
public class GatewayApplication extends Application {}
