package shop;

import static dev.treadle.json.Json.JSON;

import java.io.IOException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@RestController
class Shop {
    record Order(String sku, boolean virtual) {}

    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    @GetMapping("/orders/{sku}")
    Order order(@PathVariable String sku) throws IOException {
        Order order = new Order(sku, Thread.currentThread().isVirtual());
        return JSON.read(JSON.post("/", order), Order.class);
    }
}
