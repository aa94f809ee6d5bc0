package shop;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;

@Entity
class Product {
    @Id
    @GeneratedValue
    public Long id;

    @Column(unique = true)
    public String name;
}
