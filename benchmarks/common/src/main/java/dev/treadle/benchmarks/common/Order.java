package dev.treadle.benchmarks.common;

import java.util.List;

/** What {@code /json} parses and sends back. */
public record Order(long id, String customer, List<Line> lines) {
    public record Line(String sku, String title, int quantity, double price, boolean gift, List<String> tags) {}
}
