image: registry.example.com/blog:2.0
