package dev.treadle.microprofile.bank;

import dev.treadle.concurrent.TaskScope;
import dev.treadle.microprofile.RunOn;
import jakarta.inject.Inject;
import jakarta.transaction.Transactional;
import jakarta.transaction.UserTransaction;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

/** Work that is left half done. */
@Path("careless")
public class Careless {
    @Inject
    Ledger ledger;

    @Inject
    UserTransaction transaction;

    @Inject
    DataSource source;

    @POST
    @Path("open/here")
    public String here() throws Exception {
        transaction.begin();
        ledger.open("left");
        ledger.entities().flush();
        return "stored";
    }

    @POST
    @Path("open/pool")
    @RunOn(value = "teller", threads = 1)
    public String pool() throws Exception {
        return here();
    }

    @POST
    @Path("open/child")
    public String child() throws InterruptedException {
        return TaskScope.map(List.of(1), 1, _ -> here()).getFirst();
    }

    @POST
    @Path("next/{name}")
    @RunOn("teller")
    public String next(@PathParam("name") String name) {
        return ledger.open(name);
    }

    @POST
    @Path("connection")
    public void connection() throws SQLException {
        Connection connection = source.getConnection();
        connection.setAutoCommit(false);
        connection.createStatement().executeUpdate("insert into Account values ('m')");
    }

    @POST
    @Path("upload")
    @Transactional
    public void upload(InputStream in) throws IOException {
        ledger.open("n");
        ledger.entities().flush();
        in.transferTo(OutputStream.nullOutputStream());
    }
}
