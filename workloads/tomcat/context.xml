<Context>
  <WatchedResource>WEB-INF/web.xml</WatchedResource>
</Context>
