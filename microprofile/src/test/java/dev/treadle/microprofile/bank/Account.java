package dev.treadle.microprofile.bank;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Account {
    @Id
    String name;

    Account() {}

    Account(String name) {
        this.name = name;
    }
}
