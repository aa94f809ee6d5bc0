package dev.treadle.benchmarks.spring;

import dev.treadle.benchmarks.common.Work;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

@RestController
final class Routes {
    private final RestClient backend;
    private final JdbcClient database;

    record Greeting(String message) {}

    record Item(int id, String name) {}

    Routes(RestClient.Builder clients, JdbcClient database) {
        this.backend = clients.baseUrl("http://" + Work.HOST + ":" + Integer.getInteger(Work.BACKEND_PORT, 1))
                .build();
        this.database = database;
        database.sql(
                        "create table item(id int primary key, name varchar) as select x, 'item ' || x from system_range(1, 10000)")
                .update();
    }

    @GetMapping("/plaintext")
    String hello() {
        return Work.HELLO;
    }

    @GetMapping("/sleep")
    String sleep() throws InterruptedException {
        Thread.sleep(Work.SLEEP_MILLIS);
        return Work.HELLO;
    }

    @GetMapping("/call")
    String call() {
        return backend.get().uri("/plaintext").retrieve().requiredBody(String.class);
    }

    @GetMapping("/greeting")
    Greeting greeting() {
        return new Greeting(Work.HELLO);
    }

    @GetMapping("/items/{id}")
    Item item(@PathVariable int id) {
        return database.sql("select id, name from item where id = ?")
                .param(id)
                .query((row, _) -> new Item(row.getInt(1), row.getString(2)))
                .single();
    }
}
