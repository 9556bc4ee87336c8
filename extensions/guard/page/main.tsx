import { render } from "preact";
import { App } from "./app.tsx";
import "../../../lib/web/split.css";
import "./guard.css";

render(<App />, document.body);
