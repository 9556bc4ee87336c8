import { render } from "preact";
import { App } from "./app.tsx";
import "../../../lib/web/split.css";
import "./agents.css";

render(<App />, document.body);
