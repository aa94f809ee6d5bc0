package dev.treadle.microprofile.bank;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.event.TransactionPhase;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;

@ApplicationScoped
public class Post {
    record News(String name, List<String> heard) {}

    @Inject
    Event<News> events;

    /** Returns the phases that hear of it, as they come. */
    List<String> announce(String name) {
        News news = new News(name, new ArrayList<>());
        events.fire(news);
        return news.heard;
    }

    void before(@Observes(during = TransactionPhase.BEFORE_COMPLETION) News news) {
        news.heard.add("before");
    }

    void success(@Observes(during = TransactionPhase.AFTER_SUCCESS) News news, Ledger ledger) {
        ledger.open(news.name);
        news.heard.add("success");
    }

    void failure(@Observes(during = TransactionPhase.AFTER_FAILURE) News news) {
        news.heard.add("failure");
    }

    void after(@Observes(during = TransactionPhase.AFTER_COMPLETION) News news) {
        news.heard.add("after");
    }
}
