package dev.treadle.microprofile.shop;

import jakarta.annotation.PreDestroy;
import jakarta.enterprise.context.RequestScoped;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

@RequestScoped
public class Visit {
    static final List<List<String>> ENDED = new CopyOnWriteArrayList<>();

    private final List<String> notes = new CopyOnWriteArrayList<>();

    void note(String note) {
        notes.add(note);
    }

    List<String> notes() {
        return notes;
    }

    @PreDestroy
    void end() {
        ENDED.add(notes);
    }
}
