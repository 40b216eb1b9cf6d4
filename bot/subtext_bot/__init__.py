"""The chatbot framework: messages, plugins, one pipeline and its adapters."""
