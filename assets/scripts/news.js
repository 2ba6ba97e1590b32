// Passes the server's news on to every tab. As a shared worker it holds one connection for them all, because a browser
// allows only six to a host.

const RETRY_AFTER_MILLISECONDS = 3000;
const tabs = new BroadcastChannel("news");
let latest = "";

function listen() {
  const source = new EventSource("/live");
  source.onmessage = ({ data }) => tabs.postMessage((latest = data));
  // It retries by itself after a lost connection, but not after a refusal.
  source.onerror = () => source.readyState === EventSource.CLOSED && setTimeout(listen, RETRY_AFTER_MILLISECONDS);
}

// A tab that has just loaded may have missed something on the way.
tabs.onmessage = ({ data }) => data.opened && latest && tabs.postMessage(JSON.stringify({ ...JSON.parse(latest), alerts: [] }));
listen();
