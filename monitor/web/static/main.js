import { ChartSet } from "./charts.js";
import "./controls.js";
import { start } from "./live.js";
import { RegionMap } from "./map.js";

customElements.define("chart-set", ChartSet);
customElements.define("region-map", RegionMap);
start();
