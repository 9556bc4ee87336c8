import { render } from "preact";
import { App } from "./app.tsx";
import "./agents.css";

render(<App />, document.body);
