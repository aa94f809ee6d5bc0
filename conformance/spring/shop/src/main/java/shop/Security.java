package shop;

import jakarta.servlet.http.HttpServletRequest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.crypto.password.NoOpPasswordEncoder;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.DefaultSecurityFilterChain;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.firewall.FirewalledRequest;
import org.springframework.security.web.firewall.HttpFirewall;
import org.springframework.security.web.firewall.StrictHttpFirewall;

@Configuration
class Security {
    @Bean
    InMemoryUserDetailsManager users() {
        return new InMemoryUserDetailsManager(
                User.withUsername("ann").password("secret").roles("USER").build());
    }

    /** Hashing would only slow the suite. */
    @Bean
    @SuppressWarnings("deprecation")
    PasswordEncoder plainPasswords() {
        return NoOpPasswordEncoder.getInstance();
    }

    /** The raw servlets have to see the odd paths that the firewall would refuse. */
    @Bean
    HttpFirewall firewall() {
        return new StrictHttpFirewall() {
            @Override
            public FirewalledRequest getFirewalledRequest(HttpServletRequest request) {
                if (!isRaw(request)) return super.getFirewalledRequest(request);
                return new FirewalledRequest(request) {
                    @Override
                    public void reset() {}
                };
            }
        };
    }

    @Bean
    @Order(1)
    SecurityFilterChain raw() {
        return new DefaultSecurityFilterChain(Security::isRaw);
    }

    @Bean
    @Order(2)
    SecurityFilterChain formLogin(HttpSecurity http) {
        return http.securityMatcher("/account/**", "/login", "/logout")
                .authorizeHttpRequests(rules -> rules.requestMatchers("/account/admin")
                        .hasRole("ADMIN")
                        .anyRequest()
                        .authenticated())
                .formLogin(Customizer.withDefaults())
                .build();
    }

    @Bean
    @Order(3)
    SecurityFilterChain rest(HttpSecurity http) {
        return http.authorizeHttpRequests(rules -> rules.requestMatchers("/basic/**")
                        .authenticated()
                        .anyRequest()
                        .permitAll())
                .httpBasic(Customizer.withDefaults())
                .csrf(csrf -> csrf.disable())
                .build();
    }

    private static boolean isRaw(HttpServletRequest request) {
        return !request.getHttpServletMapping().getServletName().equals("dispatcherServlet");
    }
}
