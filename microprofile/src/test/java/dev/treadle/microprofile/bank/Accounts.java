package dev.treadle.microprofile.bank;

import jakarta.inject.Inject;
import jakarta.transaction.Transactional;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;

@Path("accounts/{name}")
public class Accounts {
    @Inject
    Ledger ledger;

    @POST
    @Transactional
    public String open(@PathParam("name") String name, @QueryParam("fail") boolean fail) {
        ledger.open(name);
        if (fail) {
            ledger.entities().flush();
            throw new IllegalStateException("secret");
        }
        return name;
    }

    @GET
    public String names(@PathParam("name") String prefix) {
        return ledger.names(prefix).toString();
    }
}
