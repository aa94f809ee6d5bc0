package shop;

import jakarta.validation.Valid;
import jakarta.validation.constraints.Size;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

@Controller
@RequestMapping("/pages")
class Pages {
    record Signup(
            @Size(min = 2, message = "${validatedValue} is shorter than {min}")
            String name) {}

    @GetMapping("/signup")
    String form(Model model) {
        model.addAttribute("signup", new Signup(""));
        return "signup";
    }

    @PostMapping("/signup")
    String submit(@Valid Signup signup, BindingResult result, RedirectAttributes redirect) {
        if (result.hasErrors()) return "signup";
        redirect.addFlashAttribute("welcome", signup.name());
        return "redirect:/pages/signup";
    }

    @GetMapping("/long")
    String longPage() {
        return "long";
    }

    @GetMapping("/view")
    String view(@RequestParam String name) {
        return switch (name) {
            case "relative" -> "redirect:signup?from=view";
            case "absolute" -> "redirect:https://other.test/a%20b";
            case "forward" -> "forward:/mvc/parameters?added=1";
            case "static" -> "forward:/notes.txt";
            default -> "no-such-template";
        };
    }
}
