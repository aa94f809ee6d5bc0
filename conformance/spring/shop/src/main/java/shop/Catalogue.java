package shop;

import java.util.List;
import org.springframework.data.domain.Pageable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/products")
class Catalogue {
    private final Products products;

    Catalogue(Products products) {
        this.products = products;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    Product add(@RequestBody Product product) {
        return products.save(product);
    }

    @GetMapping
    List<Product> page(Pageable pageable) {
        return products.findAll(pageable).getContent();
    }

    @GetMapping("/{id}")
    ResponseEntity<Product> one(@PathVariable long id) {
        return ResponseEntity.of(products.findById(id));
    }

    @DeleteMapping("/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void remove(@PathVariable long id) {
        products.deleteById(id);
    }

    @PostMapping("/rollback")
    @Transactional
    void rollback(@RequestBody Product product) {
        products.saveAndFlush(product);
        throw new ResponseStatusException(HttpStatus.CONFLICT);
    }

    /** Holds a connection as a slow query would, and says from when to when, in milliseconds. */
    @GetMapping("/slow")
    @Transactional
    String slow(@RequestParam long millis) throws InterruptedException {
        long from = System.nanoTime();
        products.count();
        Thread.sleep(millis);
        return from / 1_000_000 + " " + System.nanoTime() / 1_000_000;
    }
}
