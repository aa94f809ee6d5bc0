package shop;

import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.Callable;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;

@RestController
class Accounts {
    @GetMapping({"/account/me", "/account/admin", "/basic/me"})
    String me(HttpServletRequest request) {
        return request.getRemoteUser() + " user=" + request.isUserInRole("USER") + " admin="
                + request.isUserInRole("ADMIN");
    }

    @GetMapping("/account/later")
    Callable<String> later() {
        return () -> SecurityContextHolder.getContext().getAuthentication().getName();
    }

    @GetMapping("/account/token")
    String token(CsrfToken token) {
        return "<input name=\"_csrf\" value=\"" + token.getToken() + "\">";
    }

    @PostMapping("/account/note")
    String note(@RequestParam String text) {
        return "noted " + text;
    }

    @PostMapping("/account/photo")
    String photo(@RequestParam MultipartFile file) {
        return "stored " + file.getSize();
    }
}
