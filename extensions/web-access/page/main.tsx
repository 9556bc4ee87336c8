import { render } from "preact";
import { App } from "./app.tsx";
import "./sources.css";

render(<App />, document.body);
