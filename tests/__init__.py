"""A regular package, because opustools installs a `tests` that would shadow a namespace one."""
