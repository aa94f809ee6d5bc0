<configuration>
  <!-- No appender: the tests that read the log add their own. -->
  <root level="INFO"/>
</configuration>
