import './measures.ts';
import './relations.ts';
import './shapes.ts';
