/* Built by build.js; do not edit. This page includes Preact.

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
var S,oe,Sn,W,Ot,bt,ie,yt,ae,It,Lt,Mn,ct=Symbol.for("pv"),kt={},St=[],Tn=/^m(i|n|o|s|text|space)$/,le=Array.isArray,Dt=St.slice,et=Object.assign;function tt(t){t&&t.parentNode&&t.remove()}function l(t,e,n){
var s,r,o,i={},a=arguments.length;for(o in e)o=="key"?s=e[o]:o=="ref"&&typeof t!="function"?r=e[o]:i[o]=e[o];return a>2&&(i.children=a>3?Dt.call(arguments,2):n),lt(t,i,s,r,null)}function lt(t,e,n,s,r){var o={type:t,props:e,key:n,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:ct,__v:r||++oe,__i:-1,__u:0};return!r&&S.vnode&&S.vnode(o),o}function Mt(t){return t.children}function vt(t,e){this.props=t,this.context=e,this.__g=0}function nt(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!=
"function"||t.props.__P)return null}return t.__&&nt(t.__,t.__i+1)}function se(t){(8&t.__g||(t.__g|=8,W.push(t),bt++))&&Ot==S.debounceRendering||((Ot=S.debounceRendering)||queueMicrotask)(ce)}function ce(){
try{for(var t,e,n,s,r,o,i,a=1;W.length;)if(S.__k&&S.__k(),W.length>a&&W.sort(ie),t=W.shift(),a=W.length,t&&8&t.__g&&(r=t.__P)&&(s=(e=t.__v).__e,o=[],i=[],(n=et({constructor:ct},e)).__v=e.__v+1,S.vnode&&
S.vnode(n),Pt(r,n,e,t.__n,r.namespaceURI,32&e.__u?[s]:null,o,s||nt(e),32&e.__u,i),n.__v=e.__v,n.__.__k[n.__i]=n,he(o,n,i),e.__=e.__e=null,n.__e!=s))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.
some(function(f){return f&&(n.__e=f.__e)})}finally{(bt=W.length)&&(Ot||queueMicrotask)(ce)}}function ue(t,e,n,s,r,o,i,a,f,_,u){var g,p,c,d,b,x,y,h=s.__k||St;for(le(e)||(e=[e]),f=En(n,e,h,f,x=e.length),
g=0;g<x;g++)(c=n.__k[g])!=null&&(p=~c.__i&&h[c.__i]||kt,c.__i=g,y=Pt(t,c,p,r,o,i,a,f,_,u),d=c.__e,(p.ref!=c.ref||8&p.__u)&&(p.ref&&Ht(p.ref,null,c,p),c.ref&&u.push(c.ref,c.__c||d,c)),b=b||d,!(4&c.__u)||
c.__v&&f&&f==p.__e&&typeof c.type=="function"?typeof c.type=="function"&&y!==void 0?f=y:d&&(f=d.nextSibling):f=fe(c,f,t,!p.__v),p.__&&(p.__=p.__e=null),c.__u&=-21);return n.__e=b,f}function En(t,e,n,s,r){
var o,i,a,f,_,u,g,p,c,d=n.length,b=d,x=0,y=0,h=t.__k=Array(r);for(o=0;o<r;o++)(i=e[o])!=null&&typeof i!="boolean"&&typeof i!="function"?(typeof i!="object"||i.constructor===String?i=h[o]=lt(null,i):le(
i)?i=h[o]=lt(Mt,{children:i}):i.constructor===ct&&i.__b?i=h[o]=lt(i.type,i.props,i.key,i.ref,i.__v):h[o]=i,f=o+x,i.__=t,i.__b=t.__b+1,a=null,~(_=i.__i=$n(i,n,f,b))&&(b--,(a=n[_])&&(a.__u|=2)),a&&a.__v?
(i.__u|=16,_==f-1?x--:_==f+1?x++:_!=f&&(_>f?x--:x++,y=1)):(~_||(r>d?x--:r<d&&x++),typeof i.type!="function"&&(i.__u|=4))):h[o]=null;if(y){for(u=[],g=[],o=0;o<r;o++)if((i=h[o])&&16&i.__u){for(x=0,p=u.length;x<
p;)u[c=x+p>>1]<i.__i?x=c+1:p=c;u[x]=i.__i,g[o]=x+1}for(x=u.length;o--;)g[o]&&(g[o]==x?x--:h[o].__u|=4)}if(b)for(o=0;o<d;o++)!(a=n[o])||2&a.__u||(a.__e==s&&(s=nt(a)),qt(a,a));return s}function fe(t,e,n,s){
var r,o,i,a,f;if(typeof t.type=="function"){if(t.props.__P)return e;if(r=t.__k)for(o=0;o<r.length;o++)(i=r[o])&&(i.__=t,e=fe(i,e,n,!1));return e}for(e&&!e.parentNode&&(e=nt(t))&&!e.parentNode&&(e=null),
a=t.__e,f=e;f&&f.nodeType==8;)f=f.nextSibling;for(a!=f&&(!s&&n.moveBefore&&a.parentNode?n.moveBefore(a,e):n.insertBefore(a,e||null)),e=a;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s");)
;return e}function $n(t,e,n,s){var r,o=t.key,i=t.type,a=e[n],f=a&&!(2&a.__u);if(a===null&&o==null||f&&o==a.key&&i==a.type)return n;if(s>(f?1:0)){for(r=n-1;r>=0;r--)if((a=e[r])&&!(2&a.__u)&&o==a.key&&i==a.type)return r;
for(r=n+1;r<e.length;r++)if((a=e[r])&&!(2&a.__u)&&o==a.key&&i==a.type)return r}return-1}function re(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function gt(t,e,n,s,r){var o,i;if(e=="sty\
le")if(typeof n=="string")t.style.cssText=n;else{if(typeof s=="string"&&(t.style.cssText=s=""),s)for(e in s)n&&e in n||re(t.style,e);if(n)for(e in n)s&&n[e]===s[e]||re(t.style,e,n[e])}else if(e[0]=="o"&&
e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof s=="function"||(i=Lt[e]||(Lt[e]=Cn(e)),(t.__a||(t.__a={}))[e]=It,o=e!=(e=e.replace(ae,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),
n?t.addEventListener(e,i,o):t.removeEventListener(e,i,o));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="l\
ist"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?
t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function Cn(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[yt]==null)e[yt]=It++;else if(e[yt]<this.__a[t])return;return n(S.event?
S.event(e):e)}}}function Pt(t,e,n,s,r,o,i,a,f,_){var u,g,p,c,d,b,x,y,h,m,v,k,X,ot,J,ee,G,Z,H=e.type;if(e.constructor!==ct)return null;128&n.__u&&(f=32&n.__u,u=n.__c.__z)&&(e.__u|=f,g=o=[],u.nodeType==
8?a=xt(u,o):o.push(u),a=o[0]||a),(u=S.__b)&&u(e);t:if(typeof H=="function"){p=i.length;try{if(y=e.props,h=(u=H.prototype)&&u.render,m=(u=H.contextType)&&s[u.__c],v=u?m?m.props.value:u.__:s,(c=n.__c)?(e.
__c=c,2&c.__g&&(c.__g|=1)):(h?e.__c=c=new H(y,v):(e.__c=c=new vt(y,v),c.constructor=H,c.render=wn),m&&m.sub(c),c.state||(c.state={}),c.__n=s,c.__g|=8,c.__h=[],c.__k=[]),h&&(c.__s||(c.__s=c.state),H.getDerivedStateFromProps&&
(c.__s==c.state&&(c.__s=et({},c.__s)),et(c.__s,H.getDerivedStateFromProps(y,c.__s)))),d=c.props,b=c.state,c.__v=e,n.__c){if(y!==d&&h&&!H.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(
y,v),e.__v==n.__v&&!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(y,c.__s,v)===!1){e.__v!=n.__v&&(c.props=y,c.state=c.__s,c.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(I){
I&&(I.__=e)}),St.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&i.push(c),a=nt(n);break t}c.componentWillUpdate&&c.componentWillUpdate(y,c.__s,v),h&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(
d,b,x)})}else h&&!H.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),h&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=v,c.props=y,c.__P=t,c.__g&=-5,k=S.__r,X=h?1:
25;do c.__g&=-9,k&&k(e),u=c.render(c.props,c.state=c.__s,c.context);while(8&c.__g&&--X);h&&(St.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=et({},s,c.getChildContext())),h&&n.
__c&&c.getSnapshotBeforeUpdate&&(x=c.getSnapshotBeforeUpdate(d,b)),ot=u&&u.type===Mt&&u.key==null?u.props.children:u,y.__P&&(u=a,r=(t=y.__P).namespaceURI,f=o=null,n.props&&n.props.__P!=t&&(n.__k.some(
function(I){I&&qt(I,I)}),n.__k=null),a=n.__k&&nt(n,0)),a=ue(t,ot,e,n,s,r,o,i,a,f,_),y.__P&&(e.__e=null,a=u),e.__u&=-161,g&&g.some(tt),c.__h.length&&i.push(c),1&c.__g&&(c.__g&=-4)}catch(I){if(i.length=
p,e.__v=null,f||o)if(I&&I.then){if(e.__u|=128|f,o){for(~(G=o.indexOf(a||void 0))||(G=o.length);(Z=o[G-1])&&Z.nodeType==8;)G--;for(;G<o.length;G++)if(Z=o[G])if(o[G]=null,J){if(Z==ee)break}else{if(Z.nodeType!=
8)break;Z.data.startsWith("$s")&&(ee=xt(J=Z))}}if(!J){for(;a&&a.nodeType==8&&a.nextSibling;)a=a.nextSibling;J=a}(u=xt(J=e.__c.__z||(e.__c.__z=J)))?(e.__e=J,a=u):e.__e=a,a=a&&a.nextSibling}else o&&o.some(
tt);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(ne){ne&&(ne.__=e)}),I&&I.then||_e(e),(u=n.__c)&&u.__v!=e&&((e.__c=u).__v=e),S.__e(I,e,n)}}else a=e.__e=An(n.__e,e,n,s,r,o,i,f,_,t);return(u=
S.diffed)&&u(e),a}function xt(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}
e&&e.push(t)}}function _e(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(_e))}function he(t,e,n){for(var s=0;s<n.length;)Ht(n[s++],n[s++],n[s++]);S.__c&&S.__c(e,t),t.some(function(r){try{t=r.__h,r.__h=
[],t.some(function(o){o.call(r)})}catch(o){S.__e(o,r.__v)}})}function An(t,e,n,s,r,o,i,a,f,_){var u,g,p,c,d,b,x,y,h=n.props||kt,m=e.props,v=e.type;if(v=="svg"?r="http://www.w3.org/2000/svg":v=="math"?
r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),o){for(u=0;u<o.length;u++)if((d=o[u])&&(v?d.localName==v:d.nodeType==3)){t=d,o[u]=null;break}}if(!t){if(y=_.ownerDocument||
document,!v)return y.createTextNode(m);t=y.createElementNS(r,v,m.is?m:_),a&&(S.__m&&S.__m(e,o),a=!1),o=null}if(v){if(_=v=="template"&&t.content||t,o=v=="textarea"&&m.defaultValue!=null?null:o&&Dt.call(
_.childNodes),!a&&o)for(h={},u=0;u<t.attributes.length;u++)h[(d=t.attributes[u]).name]=d.value;for(u in h)d=h[u],u=="dangerouslySetInnerHTML"?p=d:u=="children"||u in m||u=="value"&&"defaultValue"in m||
u=="checked"&&"defaultChecked"in m||gt(t,u,null,d,r);for(u in m)d=m[u],u=="children"?c=d:u=="dangerouslySetInnerHTML"?g=d:u=="value"?b=d:u=="checked"?x=d:a&&typeof d!="function"||h[u]===d||gt(t,u,d,h[u],
r);g?(a||p&&(g.__html==p.__html||g.__html==t.innerHTML)||(t.innerHTML=g.__html),e.__k=[]):(p&&(t.textContent=""),(v=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Tn.test(v))&&(r="http://w\
ww.w3.org/1999/xhtml"),ue(_,c,e,n,s,r,o,i,o?o[0]:n.__k&&nt(n,0),a,f),o&&o.some(tt)),a&&v!="textarea"||(u="value",v=="progress"&&b==null?t.removeAttribute(u):b==null||b===t[u]&&(v!="progress"||b)||gt(t,
u,b,h[u],r),u="checked",x!=null&&x!=t[u]&&gt(t,u,x,h[u],r))}else h===m||a&&t.data==m||(t.data=m);return t}function Ht(t,e,n,s){try{typeof t=="function"?e?e.__x=t(e)||1:s&&(s=s.__c||s.__e)&&(e=s.__x)&&
(s.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(r){S.__e(r,n)}}function qt(t,e,n){var s,r,o,i;if(S.unmount&&S.unmount(t),!(s=t.ref)||s.current&&s.current!=t.__e||Ht(s,null,e,t),s=t.__c){
if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(a){S.__e(a,e)}s.__P=s.__n=null}if(s=t.__k)for(i=0;i<s.length;i++)s[i]&&qt(s[i],e,typeof t.type!="function"||n&&!t.props.__P);n||((s=t.__c)&&
(s=s.__z)&&(r=xt(s,o=[]))&&(s==t.__e&&o.some(tt),tt(r),tt(s)),tt(t.__e)),t.__e=t.__c=t.__=null}function wn(t,e,n){return this.constructor(t,n)}function pe(t,e){var n,s,r,o;S.__&&S.__(t,e),e.nodeType==
9&&(e=e.documentElement),s=(n=t&&32&t.__u)?null:e.__k,e.__k=lt(Mt,{children:[t]}),r=[],o=[],Pt(e,e.__k,s||kt,kt,e.namespaceURI,s?null:e.firstChild?Dt.call(e.childNodes):null,r,s?s.__e:e.firstChild,n,o),
he(r,e.__k,o),e.__k.props.children=null}S={__e:function(t,e,n,s){for(var r,o,i;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((i=(o=r.constructor)&&o.getDerivedStateFromError)&&r.setState(o.getDerivedStateFromError(t)),r.componentDidCatch&&
(r.componentDidCatch(t,s||{}),i=1),i&&8&r.__g)return void(r.__g|=2)}catch(a){t=a}}throw bt=0,t}},oe=0,Sn=function(t){return t!=null&&t.constructor===ct},vt.prototype.setState=function(t,e){var n=this.
__s;n&&n!=this.state||(n=this.__s=et({},this.state)),typeof t=="function"&&(t=t(et({},n),this.props)),t&&(et(n,t),this.__v&&(e&&this.__k.push(e),se(this)))},vt.prototype.forceUpdate=function(t){this.__v&&
(this.__g|=4,t&&this.__h.push(t),se(this))},vt.prototype.render=Mt,W=[],bt=0,ie=function(t,e){return t.__v.__b-e.__v.__b},yt=Symbol(),ae=/(PointerCapture)$|Capture$/i,It=0,Lt={},Mn=0;var ke,R,me,Ut=Object.is,ft=0,Se=[],Tt=[],E=S,de=E.__r,ge=E.diffed,ye=E.__c,ve=E.unmount;function Et(t){var e=ke++;E.__h&&E.__h(R,e,ft||t),ft=0;var n=R.__H||(R.__H={__:[],__h:[]});return n.__[e]||(n.__[e]=
{})}function $(t){return ft=1,Nn(Ee,t)}function Nn(t,e,n){var s,r=Et(2);return r.t=t,r.__c||(r.__=[n?n(e):Ee(void 0,e),function(o){var i=(r.__N||r.__)[0],a=r.t(i,o);Ut(i,a)||(r.__N=[a,r.__[1]],r.__c.setState(
{}))}],r.__c=R,R.__f||(R.__f=!0,R.shouldComponentUpdate=(s=R.shouldComponentUpdate,function(o,i,a){var f=this.__H;if(!f)return!0;var _=!1,u=this.props!=o;if(f.__.some(function(p){p.__N&&(_=!0,Ut(p.__[0],
p.__N[0])||(u=!0))}),s){var g=s.call(this,o,i,a);return _?g||u:g}return!_||u}))),r.__}function $t(t,e){var n=Et(3);!E.__s&&zt(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,R.__H.__h.push(n))}function A(t,e){var n=Et(
4);!E.__s&&zt(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,R.__h.push(n))}function O(t){return ft=5,M(function(){return{current:t}},[])}function M(t,e){var n=Et(7);return zt(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function Me(t,e){return ft=8,M(function(){return t},e)}function Te(t){for(var e,n=[],s=function(){try{ut(e)}catch(r){t?E.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},n.push(e))}};e=Tt.shift();)s();Tt=n}function Rn(){var t;do for(Te(1);t=Se.shift();){
var e=t.__H;if(t.__P&&e)try{e.__h.some(ut),e.__h.some(Ft),e.__h=[]}catch(n){e.__h=[],E.__e(n,t.__v)}}while(Tt.length)}E.__k=Te,E.__r=function(t){de&&de(t);var e=t.__c,n=e.__H;n&&(R==e?e.__h=[]:(n.__h.
some(ut),n.__h.some(Ft)),n.__h=[],n.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),R=e,ke=0},E.diffed=function(t){ge&&ge(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&be(Se.push(e)),e.__H.__.
some(function(n){n.u&&(n.__H=n.u)})),R=null},E.__c=function(t,e){e.some(function(n){try{n.__h.some(ut),n.__h=n.__h.filter(function(s){return!s.__||Ft(s)})}catch(s){n.__h=[function(){throw s}]}}),ye&&ye(
t,e)},E.unmount=function(t){ve&&ve(t);var e,n,s=t.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}r.__P=n,be(Tt.push(
r))}else ut(r)}catch(o){e=o}}),s.__H=void 0,e&&E.__e(e,s.__v))};var xe=typeof requestAnimationFrame=="function";function On(t){var e=function(){clearTimeout(n),xe&&cancelAnimationFrame(s),setTimeout(t)},
n=setTimeout(e,35),s=xe&&requestAnimationFrame(e)}function be(t){t!=1&&me==E.requestAnimationFrame||((me=E.requestAnimationFrame)||On)(Rn)}function ut(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,
e())}function Ft(t){t.__c=t.__()}function zt(t,e){return!t||t.length!=e.length||e.some(function(n,s){return!Ut(n,t[s])})}function Ee(t,e){return typeof e=="function"?e(t):e}var Ln=["Jan","Feb","Mar","Apr","May","Jun","Jul","Aug","Sep","Oct","Nov","Dec"];function T(t){return t<.05?"0ms":t<.95?`${t.toFixed(1)}ms`:t<999.5?`${t.toFixed(0)}ms`:t<9995?`${(t/1e3).toFixed(2)}s`:
t<99950?`${(t/1e3).toFixed(1)}s`:t<100*6e4?`${(t/6e4).toFixed(1)} min`:t<2*864e5?`${(t/36e5).toFixed(1)}h`:`${(t/864e5).toFixed(0)} days`}var C=t=>String(t).replace(/\B(?=(\d{3})+$)/g,","),N=(t,e)=>`${C(
t)} ${e}${t===1?"":"s"}`,Gt=(t,e)=>e==="utc"?0:-new Date(t).getTimezoneOffset()*6e4,Wt=(t,e)=>new Date(Math.floor(t)+Gt(t,e)),w=(t,e,n=12)=>Wt(t,e).toISOString().slice(-13,-1).slice(0,n);function q(t,e){
let n=Wt(t,e);return`${n.getUTCDate()} ${Ln[n.getUTCMonth()]}`}var B=(t,e)=>`${q(t,e)} ${Wt(t,e).getUTCFullYear()}`;function Ct({start:t,end:e},n){let s=e-t<1e4?12:8,[r,o]=[B(t,n),B(e,n)];return e-t>3*
864e5?`${r} \u2013 ${o}`:`${r}, ${w(t,n,s)} \u2013 ${r===o?"":`${o}, `}${w(e,n,s)}`}var U=t=>t.client?.replace(/\/v?\d.*/s,"")||t.client||t.address||"",$e=t=>t.user?.replace(/^system:serviceaccount/,"\
\u2026"),j=t=>t.status?String(t.status):t.error?"failed":"",L=t=>t.cluster?`${t.cluster}/${t.name}`:t.name;var _t={storage:"Storage",admission:"Admission",mixed:"Admission or storage",response:"Response",queue:"Queue",auth:"Auth",other:"Other",unattributed:"Unattributed"},D=t=>t?Object.hasOwn(_t,t)?t:"othe\
r":"unattributed";function K(t){return t==="webhook"?"admission":t==="startup"?"lifecycle":t==="benign"?"unattributed":D(t)}function Bt(t){let e=new Map;for(let n of t)for(let s of n.bar??[]){let r=D(
s.class);e.set(r,(e.get(r)??0)+s.length)}return e}var F=t=>`${(Math.min(1,t||0)*100).toFixed(2)}%`,V=t=>l("i",{class:`swatch ${t}`}),Y=t=>t&&[V(K(t)),t],P=t=>t.split(/`([^`]+)`/).map((e,n)=>n%2?l("code",null,e):e);function Ce(t,e){let n=t.bar?.map(s=>l(
"i",{class:D(s.class),style:{flexGrow:s.length/t.length}}));return l("span",{class:"bar",style:{width:e}},n??l("i",{class:"lifecycle",style:{flexGrow:1}}))}function ht(t,e,n,s){return l("div",{class:"\
choice",role:"group","aria-label":t},e.map(([r,o])=>l("button",{value:r,"aria-pressed":r===n,onClick:()=>s(r)},o)))}function jt(){let t=O(null),[e,n]=$({width:0,height:0});return A(()=>{let s=t.current,
r=()=>{let{clientWidth:i,clientHeight:a}=s;n(f=>f.width===i&&f.height===a?f:{width:i,height:a})};r();let o=new ResizeObserver(()=>requestAnimationFrame(r));return o.observe(s),()=>o.disconnect()},[]),
{ref:t,...e}}var pt=(t,e)=>!e||t.start<=e.end&&t.start+t.length>=e.start,At=(t,e)=>!e||t.start<=e.end&&t.end>=e.start;function z(t,e){let n=t.findings[Number(e.finding)-1];return n?[n]:t.groups[Number(e.group)-1]?.
findings.map(s=>t.findings[s])??[]}function Vt(t,{victims:e=[],suspects:n=[],evidence:s=[]}){return e.concat(n,...s.map(r=>r.rows??[])).map(r=>t.rows[r])}function we(t,e){let{start:n,end:s}=e;for(let o of e.
victims??[]){let i=t.rows[o];n=Math.min(n,i.start),s=Math.max(s,i.start+i.length)}let r=Math.max(50,(s-n)*.12);return{start:Math.floor(n-r),end:Math.ceil(s+r)}}var st={request:t=>`${t.name} ${t.object??
""}`,client:t=>`${t.client??""} ${t.address??""}`,user:t=>t.user??"",cause:t=>t.cause??"",status:t=>`${j(t)} ${t.error??""}`,server:(t,e)=>L(e.servers[t.server]),id:t=>`${t.id} ${t.block??""}`},Ae=new WeakMap;
function In(t,e){let n=Ae.get(t);return n===void 0&&(n=Object.entries(st).map(([s,r])=>s==="id"?"":r(t,e)).join(" ").toLowerCase(),Ae.set(t,n)),n}function Ne(t,e){if(t.length>1&&t.startsWith("-")){let o=Ne(
t.slice(1),e);return i=>!o(i)}let[,n="",s=""]=/^(\w+):(.*)/.exec(t)??[];if(Object.hasOwn(st,n))return o=>st[n](o,e).toLowerCase().includes(s);let r=/^[0-9a-f-]{6,}$/.test(t)?t.replaceAll("-",""):"";return o=>In(
o,e).includes(t)||r!==""&&(o.id.startsWith(r)||o.block===r)}function Re(t,e){let n=z(t,e),s=n.length>0?new Set(n.flatMap(i=>Vt(t,i))):null,r=(e.search.toLowerCase().match(/\S+/g)??[]).map(i=>Ne(i,t)),
o=t.servers[Number(e.server)-1];return t.rows.filter(i=>pt(i,e.range)&&(!s||s.has(i))&&(!o||t.servers[i.server]===o)&&r.every(a=>a(i)))}var Kt={start:t=>t.start,duration:t=>t.stream?-1/(1+t.length):t.
length,request:st.request,client:U,user:st.user,cause:st.cause,status:j,server:st.server};function Oe(t,e,n){let s=n.startsWith("-")?-1:1,r=n.replace("-",""),o=Object.hasOwn(Kt,r)?Kt[r]:Kt.start;return e.
map(i=>({row:i,key:o(i,t)})).sort((i,a)=>i.key<a.key?-s:i.key>a.key?s:0).map(({row:i})=>i)}var Q={range:null,finding:"",group:"",server:"",cause:"",search:"",list:""},De={...Q,sort:"-duration",trace:"",zone:"utc",theme:""},Pe=["finding","group","server","cause","search","list","sort","trace",
"theme"];function Le(t){let e=new URLSearchParams(t.slice(1)),n={...De,zone:e.get("zone")==="local"?"local":"utc"};for(let o of Pe)n[o]=e.get(o)??n[o];let[s,r]=[Date.parse(e.get("from")??""),Date.parse(
e.get("to")??"")];return s<r&&(n.range={start:s,end:r}),n}function Ie(t){let e=new URLSearchParams;for(let n of[...Pe,"zone"])t[n]!==De[n]&&e.set(n,t[n]);return t.range&&(e.set("from",new Date(Math.floor(
t.range.start)).toISOString()),e.set("to",new Date(Math.ceil(t.range.end)).toISOString())),`#${e.toString().replaceAll("%3A",":")}`}var Dn=200;function He(){let[t,e]=$(()=>Le(location.hash)),n=O(t),s=O(
0);$t(()=>{let o=()=>{clearTimeout(s.current),n.current=Le(location.hash),e(n.current)};return addEventListener("hashchange",o),()=>removeEventListener("hashchange",o)},[]);let r=Me((o,i)=>{let a=Ie(n.
current);n.current={...n.current,...o},e(n.current);let f=Ie(n.current);clearTimeout(s.current),i||f===a?s.current=setTimeout(()=>history.replaceState(null,"",f),Dn):(history.replaceState(null,"",a),history.
pushState(null,"",f))},[]);return[t,r]}var mt=3;function it({index:t,view:e,update:n},s){let r=String(s+1),o=e.finding===r?{}:{finding:r,range:we(t,t.findings[s])};n({...Q,trace:"",...o})}function Pn({index:t,view:e},n){return e.finding?n:
n.filter(s=>{let r=t.findings[s],o=()=>Vt(t,r).some(i=>String(i.server+1)===e.server);return At(r,e.range)&&(!e.server||o())})}function qe(t){let{index:e,view:n}=t,s=O(null);A(()=>{let a=s.current?.querySelector(
".chosen");if(s.current&&a instanceof HTMLElement){let{scrollTop:f,clientHeight:_}=s.current;(a.offsetTop<f||a.offsetTop+a.offsetHeight>f+_)&&(s.current.scrollTop=a.offsetTop)}},[n.finding,n.group]);let r=e.
groups.map((a,f)=>({group:a,place:f,episodes:Pn(t,a.findings)})).filter(({episodes:a})=>a.length>0),o=r.reduce((a,{episodes:f})=>a+f.length,0),i=e.findings.length;return l("section",{class:"card findi\
ngs"},l("header",null,l("h2",null,"Findings"),l("span",{class:"quiet"},o<i?`${C(o)} of ${C(i)}`:i>1&&`${C(i)}, worst first`)),l("ul",{ref:s},r.map(a=>l(a.group.findings.length>1?qn:Hn,{key:a.place,...t,
...a})),r.length===0&&l("li",{class:"empty"},i>0?"No finding in this selection.":"Nothing stands out.")))}function Ue(t,e,n){return[l("span",{class:"title"},V(K(t.cause)),l("b",null,t.title," ",t.severity===
"failing"&&l("em",{class:"tag failed"},"failing")),l("small",null,e)),l("span",{class:"summary"},n)]}var Fe=({view:t},e)=>`${q(e.start,t.zone)} ${w(e.start,t.zone,8)}`;function Hn({episodes:[t],...e}){
let n=e.index.findings[t],s=e.view.finding===String(t+1);return l("li",{class:s?"chosen":""},l("button",{class:"problem","aria-pressed":s,onClick:()=>it(e,t)},Ue(n,Fe(e,n),n.summary)),s&&ze(e,n))}function qn({
group:t,place:e,episodes:n,...s}){let{index:r,view:o,update:i}=s,a=String(e+1),f=o.group===a,_=f||n.indexOf(Number(o.finding)-1)>=mt||n.length===mt+1,u=_?n:n.slice(0,mt),g=()=>i({...Q,range:o.finding?
null:o.range,group:f?"":a}),p=t.findings.length;return l("li",{class:f?"chosen":""},l("button",{class:"problem","aria-pressed":f,onClick:g},Ue(r.findings[n[0]],`${n.length<p?`${n.length} of `:""}${N(p,
"time")}`,t.summary)),f&&t.details&&l("div",{class:"reasons"},t.details.map(c=>l("p",null,P(c)))),l("ul",{class:"episodes"},u.map(c=>Un(s,c)),!_&&n.length>mt&&l("li",null,l("button",{class:"more",onClick:g},
`${C(n.length-mt)} more`))))}function Un(t,e){let n=t.index.findings[e],s=t.view.finding===String(e+1);return l("li",{key:e,class:s?"chosen":""},l("button",{class:"episode","aria-pressed":s,onClick:()=>it(
t,e)},l("span",null,Fe(t,n)),l("span",null,T(n.end-n.start)),l("span",null,n.held>0&&N(n.held,"request"))),s&&ze(t,n,n.summary))}var Fn={measured:"The log times this cause.",inferred:"The cause is inf\
erred: the log does not time it."};function ze({index:t,update:e},n,s){let r=n.evidence?.map(({what:o,file:i,line:a,rows:f})=>l("p",{class:"evidence"},f?l("button",{class:"link",onClick:()=>e({trace:t.
rows[f[0]].id})},o):o,i&&l("small",{title:i},`${i.replace(/.*[/\\]/,"")}:${a}`)));return l("div",{class:"reasons"},s&&l("p",null,s),n.details?.map(o=>l("p",null,P(o))),n.next&&[l("h3",null,"Check next"),
l("p",null,P(n.next))],l("h3",null,"Evidence"),l("p",{class:"quiet"},Fn[n.basis]),r)}function wt(t){let e=t[0]?.start??0;return{start:e,end:t.reduce((n,s)=>Math.max(n,s.start+s.length),e+1)}}var Yt=t=>t.start+(t.kind==="incident"?0:t.length),Ge=t=>t.bar!==void 0||Yt(t)-t.start>15e3;function zn(t,e){
let n=[],s=e.start;for(let r of t)r.start>s&&n.push({start:s,end:r.start}),s=Math.max(s,Yt(r),r.start+1);return t.length>0&&n.push({start:s,end:e.end}),n.filter(r=>r.end-r.start>1e3).sort((r,o)=>o.end-
o.start-(r.end-r.start))}function Gn(t,e,n){let s=e.end-e.start,[r,o]=[s,0];return t.slice(0,Math.floor(n/55)).forEach(({start:i,end:a},f)=>{r-=a-i,r>0&&(a-i)*n>110*r&&s>3*r&&(o=f+1)}),t.slice(0,o).sort(
(i,a)=>i.start-a.start)}function Wn(t,e){let n=new Set(t.flatMap(r=>[r.start,Yt(r)]).filter(r=>r>e.start&&r<e.end)),s=Math.ceil(n.size/8);return[...n].sort((r,o)=>r-o).filter((r,o)=>o%s===0)}function Qt(t,e,n){
let s=t.filter(Ge),r=t.filter(b=>!Ge(b)),o=Gn(zn(s.length>0?s:t,e),e,n),i=o.map(b=>Wn(r,b)),a=n-12-o.length*26,f=i.flat().length,_=Math.min(11,a/2/f),u=(a-_*f)/o.reduce((b,x)=>b-(x.end-x.start),e.end-
e.start),g=[{time:e.start,x:6}],p=[],c=b=>{let{time:x,x:y}=g[g.length-1],h=y+Math.max(0,b-x)*u;return b>x&&(p.push({start:x,end:b,left:y,right:h}),g.push({time:b,x:h})),h},d=o.map((b,x)=>{let y=c(b.start)+
6,h=y+14+i[x].length*_;return g.push(...i[x].map((m,v)=>({time:m,x:y+14/2+(v+.5)*_}))),g.push({time:b.end,x:h+6}),{...b,left:b.start===e.start?0:y,right:b.end===e.end?n:h}});return c(e.end),{width:n,speed:u,
segments:p,gaps:d,x:b=>We(g,"time","x",b,u),time:b=>We(g,"x","time",b,1/u)}}function We(t,e,n,s,r){let o=t.findIndex(f=>f[e]>s),[i,a]=o>0?[t[o-1],t[o]]:[t[o===0?0:t.length-1]];return i[n]+(s-i[e])*(a?
(a[n]-i[n])/(a[e]-i[e]):r)}var Bn=10;function Be(t,e,{factor:n=1,about:s,pan:r=0}){let[o,i]=e?[t.x(e.start),t.x(e.end)]:[0,t.width],a=(i-o)/n;if(a>=t.width-.5)return null;let f=s===void 0?(o+i)/2:t.x(
s),_=Math.max(0,Math.min(t.width-a,f-(f-o)/n+r*a)),u={start:t.time(_),end:t.time(_+a)};return u.end-u.start<Bn?e:u}var je="From 1.31, kube-apiserver logs slow requests only with `-v=2` or `--vmodule=trace=2`.";function Ke({index:t,view:e,update:n,theme:s}){let r=M(()=>wt(t.rows),[t]),o=[N(t.files,"log")];return t.
rows.length>0&&o.push(N(t.servers.length,"server"),Ct(r,e.zone)),l("header",{class:"masthead"},l("b",null,"klogspan"),l("span",{class:"facts"},o.join(" \xB7 ")),ht("Time zone",[["utc","UTC"],["local",
"Local"]],e.zone,i=>n({zone:i})),ht("Theme",[["light","Light"],["dark","Dark"]],s,i=>n({theme:i})))}function Ve({index:t}){let[e,...n]=t.verdict??[],s=[...t.leftOut??[]];return t.failed>0&&s.unshift(`${N(
t.failed,"input")} could not be read in full, so this page may be missing something.`),!t.rows.some(r=>r.kind==="request")&&t.servers.some(r=>r.service==="kube-apiserver")&&s.push(`These logs show no \
slow request, which need not mean that there was none. ${je} An audit log will also do.`),l("section",{class:"verdict","aria-label":"Verdict"},l("h1",null,e),n.length>0&&l("p",null,P(n.join(" "))),s.map(
r=>l("p",{class:"warning",role:"note"},P(r))))}var jn=[["kube-apiserver's log",`Slow requests, startups and shutdowns. ${je}`],["The audit log","Slow and failed requests, with their users and status c\
odes."],["etcd's log","Slow disks, large reads and elections."]];function Ye({index:t}){return l("section",{class:"verdict nothing"},l("h1",null,"These logs hold nothing to trace."),l("p",null,P(t.whyEmpty)),
l("h2",null,"What a report can be made from"),l("dl",null,jn.map(([e,n])=>[l("dt",null,e),l("dd",null,P(n))])))}function Qe({index:t}){return t.notes?l("section",{class:"notes"},l("h2",null,"About the\
se logs"),l("ul",null,t.notes.map(e=>l("li",null,P(e))))):null}async function Xe(t){if(!t)throw new Error("the data is missing");let e=atob(t.textContent??""),n=new Uint8Array(e.length);for(let s=0;s<n.length;s++)n[s]=e.charCodeAt(s);return new Response(new Blob(
[n]).stream().pipeThrough(new DecompressionStream("gzip"))).json()}function Je(){return Xe(document.getElementsByClassName("index")[0])}async function Ze(t,e){let n=t.rows.indexOf(e);return(await Xe(document.
getElementsByClassName("waterfalls")[Math.floor(n/t.chunkSize)]))[n%t.chunkSize]}var Kn=.02,Vn=20,Yn=.005;function Nt(t,e=""){let n=t.filter(([,s])=>s);return n.length>0&&l("dl",{class:e},n.map(([s,r])=>[l("dt",null,s),l("dd",null,r)]))}function Qn(t,e){let n=t.unattributed??0;return[
t.incomplete&&"partly missing from the log",t.inferred&&`inferred: ${t.inferred.join(", ")}`,n>e*Kn&&`${T(n)} unattributed`].map(r=>r&&l("em",{class:"tag"},r))}function Xn({kind:t,class:e}){return e?D(
e):t==="startup"||t==="shutdown"||t==="phase"?"lifecycle":"unattributed"}function tn({spans:t}){let[e,n]=$(t.length<=Vn),s=t[0].length,r=t.filter(i=>e||i.error||i.incomplete||i.length>=s*Yn),o=t.length-
r.length;return[r.map(i=>Jn(i,s)),o>0&&l("button",{class:"link",onClick:()=>n(!0)},`Show ${N(o,"short span")}`)]}function Jn(t,e){return l("details",{key:t,class:"span"},l("summary",{class:"span-line"},
l("span",{class:"name",style:{paddingLeft:`${Math.min(t.depth,8)*14}px`}},l("span",null,t.name," ",Qn(t,e)),t.spent&&l("small",null,`Time went to ${t.spent}.`),t.error&&l("small",{class:"failed"},t.error)),
l("b",null,T(t.length)),l("span",{class:"track"},l("i",{class:Xn(t),style:{left:F(t.offset/e),width:F(t.length/e)}}))),Nt([["kind",t.kind],["class",t.class],["starts after",T(t.offset)],["unattributed",
t.unattributed?T(t.unattributed):""],...t.attributes??[]],"attributes"))}function at(t,e,n){return!e||Array.isArray(e)&&e.length===0?null:l("section",null,l("h3",null,t,n&&l("small",null,n)),e)}function Zn(t,e){let{index:n,view:s}=t,r=n.rows.indexOf(e),o=n.findings.flatMap(
(i,a)=>{let f=i.victims?.includes(r)?"Held by":i.suspects?.includes(r)&&"Suspect in";return f?[[f,l("button",{class:"link",onClick:()=>s.finding===String(a+1)?t.update({trace:""}):it(t,a)},i.summary)]]:
[]});return Nt([["Start",`${B(e.start,s.zone)}, ${w(e.start,s.zone)} ${s.zone==="utc"?"UTC":"local time"}`],["Cause",Y(e.cause)],...o,["Status",e.error?l("span",{class:"failed"},[e.status,e.error].filter(
Boolean).join(" ")):j(e)],["Client",[e.client,e.address].filter(Boolean).join(" at ")],["User",e.user],["Server",L(n.servers[e.server])],["Trace ID",l("code",null,e.id.slice(0,32))]])}function ts(t,e){
return t.latencies?.filter(n=>n.length>=1).sort((n,s)=>s.length-n.length).map(n=>l("div",{class:"span-line"},l("span",{class:"name"},n.layer),l("b",null,T(n.length)),l("span",{class:"track"},l("i",{class:D(
n.class),style:{width:F(n.length/e.length)}}))))}function es(t){return t.spans.flatMap(e=>e.events??[]).sort((e,n)=>e.offset-n.offset).map(e=>l("p",{class:"event"},l("small",null,`+${T(e.offset)}`),l(
"span",null,e.text,(e.count??0)>1&&l("em",{class:"tag"},`\xD7${e.count}`))))}function ns({index:t,update:e},n){return n.spans.flatMap(s=>s.links??[]).map(({trace:s,relation:r})=>{let o=t.rows.find(i=>i.
id===s);return l("p",{class:"event"},l("small",null,r),o?l("button",{class:"link",onClick:()=>e({trace:s})},`${o.name}, ${T(o.length)}`):l("span",null,l("code",null,s)," is not in this report"))})}function ss(t){
return t.spans.flatMap(({origin:e,depth:n})=>e&&(e.text||n===0)?l("figure",null,l("figcaption",null,`${e.file}:${e.line}`),e.text&&l("pre",null,e.text.join(`
`))):[])}function rs(t,e){let[n,s]=$(null);return A(()=>{let r=!0;return Ze(t,e).catch(o=>new Error(`This trace could not be read: the file may have been cut short. (${o})`)).then(o=>r&&s({row:e,trace:o})),
()=>{r=!1}},[t,e]),n?.row===e?n.trace:null}function en({row:t,...e}){let n=rs(e.index,t),s=O(null);return A(()=>{let r=document.activeElement;return r?.matches(".table")||s.current?.focus(),()=>{r instanceof
HTMLElement&&queueMicrotask(()=>r.focus({preventScroll:!0}))}},[]),l("aside",{ref:s,class:"panel",tabIndex:-1,"aria-label":"Trace"},l("header",null,l("h2",null,t.name," ",l("small",null,t.object)),l("\
b",null,T(t.length)),l("button",{class:"close",title:"Close (Esc)","aria-label":"Close",onClick:()=>e.update({trace:""})},"\xD7")),l("div",{key:t.id,class:"scroller"},Zn(e,t),n instanceof Error?l("p",
{class:"warning"},n.message):n&&[n.leftOut&&l("p",{class:"warning"},`This trace is too large to show whole: ${N(n.leftOut,"span, event or line")} left out.`),at("Waterfall",l(tn,n),"Select a span for \
its attributes."),at("Time in each layer",ts(n,t),"The log gives these a length but no start."),at("Events",es(n)),at("Related",ns(e,n)),at("Log lines",ss(n)),at("Attributes",Nt([...n.spans[0].attributes??
[],...n.resource??[]],"attributes"))]))}var rt=30,Rt=14,nn=10,os=["start","duration","request","client","user","cause","status","server"],sn={ArrowDown:1,ArrowUp:-1,PageDown:Rt,PageUp:-Rt,End:1/0,Home:-1/0};function is({view:t,update:e},n,s){
let r=t.sort===n?"ascending":t.sort===`-${n}`?"descending":void 0,o=r?r==="ascending":n==="duration"||n==="status";return l("div",{role:"columnheader",class:n,"aria-sort":r},l("button",{onClick:()=>e(
{sort:o?`-${n}`:n})},s))}function as({index:t,view:e},n,s,r){let o=L(t.servers[n.server]),i=r?"suspect":n.stream&&"stream";return{start:[[l("small",null,q(n.start,e.zone))," ",w(n.start,e.zone)],B(n.start,
e.zone)],duration:[[l("b",null,T(n.length)),l("span",{class:"track"},!n.stream&&Ce(n,F(n.length/s)))]],request:[[i&&l("em",{class:"tag"},i),n.name," ",l("small",null,n.object)],`${n.name} ${n.object??
""}`],client:[U(n),[n.client,n.address].filter(Boolean).join(`
`)],user:[$e(n),n.user],cause:[Y(n.cause)],status:[l("span",{class:n.error||(n.status??0)>=400?"failed":""},j(n)),n.error],server:[o,o]}}function rn({rows:t,open:e,showRequests:n,...s}){let{index:r,view:o,
update:i}=s,a=O(null),[f,_]=$(0),[u,g]=$(0),p=m=>{let v=a.current,k=m*rt;v.scrollTop=Math.min(k,Math.max(v.scrollTop,k+2*rt-v.clientHeight)),_(Math.floor(v.scrollTop/rt)),g(m)};A(()=>p(0),[t]),A(()=>{
let m=e?t.indexOf(e):-1;m>=0&&p(m)},[t,e]);let c=m=>{if(!(m.target!==a.current||t.length===0)){if(m.key==="Enter"||m.key===" ")i({trace:t[u].id});else if(Object.hasOwn(sn,m.key)){let v=Math.max(0,Math.
min(t.length-1,u+sn[m.key]));p(v),e&&i({trace:t[v].id},!0)}else return;m.preventDefault()}},d=M(()=>{let m=r.rows.filter(k=>k.kind==="request"===n),v={client:!m.some(U),user:!m.some(k=>k.user),status:!m.
some(j),server:r.servers.length===1};return os.filter(k=>!v[k])},[r,n]),b=M(()=>t.reduce((m,v)=>v.stream?m:Math.max(m,v.length),0),[t]),x=M(()=>new Set(z(r,o).flatMap(m=>m.suspects?.map(v=>r.rows[v])??
[])),[r,o.finding,o.group]),y=Math.max(0,f-nn),h=t.slice(y,f+Rt+nn).map((m,v)=>{let k=y+v,X=as(s,m,b,x.has(m));return l("div",{key:m.id,id:`row-${k}`,role:"row",class:k===u?"cursor":"",style:{top:`${k*
rt}px`},"aria-rowindex":k+2,"aria-selected":m===e,onClick:()=>i({trace:m.id})},d.map(ot=>l("div",{role:"gridcell",class:ot,title:X[ot][1]},X[ot][0])))});return l("div",{ref:a,class:"table",role:"grid",
tabIndex:0,style:{maxHeight:`${(Rt+1)*rt}px`},"aria-label":"Traces. Enter opens one.","aria-rowcount":t.length+1,"aria-activedescendant":t.length>0?`row-${u}`:void 0,onScroll:()=>_(Math.floor((a.current?.
scrollTop??0)/rt)),onKeyDown:c},l("div",{role:"row",class:"head"},d.map(m=>is(s,m,m==="request"&&!n?"name":m))),l("div",{role:"rowgroup",style:{height:`${t.length*rt}px`}},h),t.length===0&&l("p",{class:"\
empty"},"Nothing matches this selection."))}var on=t=>t.kind==="request";function ls(t,e){let n=new Map(e?[[e,0]]:[]);for(let{cause:s}of t)s&&n.set(s,(n.get(s)??0)+1);return[...n].sort((s,r)=>r[1]-s[1])}function cs({index:t,view:e,update:n}){let s=(i,a)=>l(
"button",{class:"chip active",title:"Remove this filter",onClick:()=>n(a)},l("span",null,i),"\xD7"),[r]=z(t,e),o=t.servers[Number(e.server)-1];return[r&&s(r.title,{finding:"",group:""}),e.range&&s(Ct(
e.range,e.zone),{range:null}),o&&s(L(o),{server:""})]}function an({selected:t,anyCause:e,open:n,...s}){let{index:r,view:o,update:i}=s,a=M(()=>t.filter(on).length,[t]),f=t.length-a,_=o.list?o.list!=="o\
thers":a>0||f===0,u=d=>on(d)===_,g=M(()=>Oe(r,t.filter(u),o.sort),[t,_,o.sort]),p=M(()=>ls(e.filter(u),o.cause),[e,_,o.cause]),c=t.length<r.rows.length;return l("section",{class:"card requests","aria-\
label":"Requests"},l("header",null,ht("List",[["requests",`Requests ${C(a)}`],["others",`Other traces ${C(f)}`]],_?"requests":"others",d=>i({list:d})),p.map(([d,b])=>l("button",{key:d,class:"chip",value:d,
"aria-pressed":o.cause===d,onClick:()=>i({cause:o.cause===d?"":d})},Y(d),l("small",null,C(b)))),cs(s),c&&l("button",{class:"link clear",onClick:()=>i(Q)},"Clear all"),l("input",{key:"search",id:"searc\
h",type:"search",value:o.search,placeholder:"Search: leases  user:admin  -kubelet","aria-label":"Search by request, client, user, cause, status, server or audit ID",spellcheck:!1,autocomplete:"off",onInput:d=>i(
{search:d.target.value},!0)})),l(rn,{...s,rows:g,open:n,showRequests:_}))}var us=200;function ln({length:t,unfinished:e,outlier:n},s){return t===0?l("td",{class:"phase quiet",title:"The log does not show this phase"},"\u2013"):l("td",{class:n?"phase outlier":"phase"},`${e?"\
\u2265 ":""}${T(t)}`,n&&l("em",{class:"tag"},"outlier"),l("i",{style:{width:F(t/s)}}))}function cn({index:t,view:e,update:n}){let{phases:s=[],rows:r=[]}=t.startups;if(r.length===0)return null;let o=z(
t,e).some(p=>p.cause==="startup"),i=r.filter(({row:p})=>{let c=t.rows[p];return o||pt(c,e.range)&&(!e.server||e.server===String(c.server+1))}),a=i.slice(0,us),f=Math.max(...a.map(p=>p.total.length)),_=Math.
max(...a.flatMap(p=>p.phases.map(c=>c.length))),u=a.map(p=>{let c=t.rows[p.row];return l("tr",{key:c.id,class:c.id===e.trace?"chosen":""},l("th",{scope:"row"},l("button",{class:"link",onClick:()=>n({trace:c.
id})},L(t.servers[c.server]))," ",l("small",null,p.version)),l("td",null,l("small",null,q(c.start,e.zone))," ",w(c.start,e.zone,8)),l("td",{class:p.outcome==="ready"?"":"failed"},p.outcome),ln(p.total,
f),p.phases.map(d=>ln(d,_)),l("td",null,p.slowest))}),g=["server","start","outcome","total",...s,"slowest part"];return l("section",{class:"card startups"},l("header",null,l("h2",null,"Startups"),l("s\
pan",{class:"quiet"},a.length<r.length?`${C(a.length)} of ${C(r.length)}`:C(r.length)),a.length<i.length&&l("span",{class:"quiet"},"Select a range on the timeline to see the rest.")),a.length>0&&l("di\
v",{class:"scroller"},l("table",null,l("thead",null,l("tr",null,g.map(p=>l("th",{scope:"col"},p)))),l("tbody",null,u))))}var _s=[1,2,5,10,20,50,100,200,500,...[1,2,5,10,15,30].map(t=>t*1e3),...[1,2,5,10,15,30].map(t=>t*6e4),...[1,2,3,6,12].map(t=>t*36e5),...[1,2,7,14,28,91,364].map(t=>t*864e5)],Xt=100,hs=6.4;function fn(t,e){
let n=_s.find(_=>_*t.speed>=Xt)??Math.ceil(Xt/t.speed/864e5)*864e5,s=t.time(t.width)-t.time(0)>300*864e5?B:q,r=[],[o,i]=[0,""],a=(_,u)=>{let[g,p]=[t.x(_),s(_,e)],c=g+Math.max(p.length,u)*hs+8;g<o||c>t.
width+6||(r.push({x:g,time:u>0?w(_,e,u):"",day:p===i?"":p}),[o,i]=[c,p])},f=n>=864e5?0:n>=6e4?5:n>=1e3?8:n>=100?10:12;for(let{start:_,end:u,left:g,right:p}of t.segments){if(t.gaps.length>0&&p-g<2*Xt){
a(_,n>=6e4?5:8);continue}let c=Gt(_,e);for(let d=Math.ceil((_+c)/n)*n-c;d<u;d+=n)a(d,f)}return r}function _n(t){return t.map(({x:e,time:n,day:s})=>l("span",{class:"tick",style:{left:`${e}px`}},l("b",null,
s),n))}function hn({gaps:t}){return t.map(({start:e,end:n,left:s,right:r})=>l("div",{class:"gap",style:{left:`${s}px`,width:`${r-s}px`}},l("span",{class:r-s<48?"upright":""},T(n-e))))}var pn=t=>t.row.length<100&&t.right-t.left<3;function ps(t){let e=[],[n,s]=[-1/0,0],r;for(let o of t){if(pn(o)){let i=r;if(r=o,i&&o.left<i.right+2&&e[i.level]===i.right+1){o.level=i.level,e[o.level]=o.
right+1;continue}}for(Math.floor(o.left)!==n&&([n,s]=[Math.floor(o.left),0]);e[s]>n;)s++;o.level=s,e[s]=o.right+1}return e.length}function mn(t,e,n){let s=[];for(let y of t){s[y.server]??={server:y.server,
top:0,height:0,requests:0,marks:[],bars:[]};let h=s[y.server],m=Math.max(-2,e.x(y.start)),v=Math.max(m+2,Math.min(e.width+2,e.x(y.start+y.length))),k={row:y,left:m,right:v,level:0,top:0,height:0};y.kind===
"incident"&&(k.left=Math.max(0,m-5),k.right=k.left+10),(y.bar?h.bars:h.marks).push(k),y.kind==="request"&&h.requests++}let r=y=>+(y.bars[0]?.row.kind==="etcd"&&y.requests===0),o=s.filter(Boolean).sort(
(y,h)=>r(y)-r(h)),i=o.map(y=>ps(y.bars)),a=Math.min(38,8e3/o.length),f=y=>6+(y.marks.length>0?19:0),_=o.some(y=>y.requests>0),u=(y,h)=>_&&y.requests===0&&h<22?h/2:h,g=y=>o.map((h,m)=>Math.max(a,f(h)+i[m]*
u(h,y)+6)),p=y=>g(y).reduce((h,m)=>h+m,0),c=Math.max(n,p(0)+40),d=22;for(;p(d)>c;)d=d>2?d-2:d>1?1:d*.95;let b=(c-p(d))/o.length,x=0;return g(d).forEach((y,h)=>{let m=o[h];[m.top,m.height]=[Math.round(
x),Math.round(x+y+b)-Math.round(x)];for(let k of m.marks)[k.top,k.height]=[m.top+6,14];let v=u(m,d);for(let k of m.bars)k.top=Math.floor(m.top+f(m)+k.level*v),k.height=Math.max(1,v-(v>14?2:v>2?1:0)),pn(
k)&&(k.height=Math.min(k.height,4));x+=y+b}),o}function Zt(t,e,n){let s=t.find(i=>n>=i.top&&n<i.top+i.height);if(!s)return;let r=[...s.marks.filter(i=>i.row.kind==="incident"),...s.marks].concat(s.bars),
o=i=>r.find(a=>e>=a.left-i&&e<=a.right+i&&n>=a.top-i&&n<=a.top+a.height+i);return o(0)??o(3)}var ms=.2,ds=13;function gs(t,e){let n=getComputedStyle(t),s=o=>n.getPropertyValue(`--${o}`),r={};for(let o of[...Object.keys(_t),"lifecycle","lifecycle-soft","text","quiet","line","card","failed"])r[o]=
s(o);return e.font=`500 11px ${n.fontFamily}`,r}function dn(t,{scale:e,height:n,lanes:s,bands:r,ticks:o,selected:i}){t.width=e.width*devicePixelRatio,t.height=n*devicePixelRatio;let a=t.getContext("2d");
a.scale(devicePixelRatio,devicePixelRatio),a.textBaseline="middle";let f=gs(t,a);a.fillStyle=f.line;for(let u of s.slice(1))a.fillRect(0,u.top,e.width,1);if(a.globalAlpha=.5,e.gaps.length===0)for(let{
x:u}of o)a.fillRect(Math.round(u),0,1,n);for(let{finding:u,left:g,right:p,faded:c}of r)a.globalAlpha=c?.04:.11,a.fillStyle=f[K(u.cause)],a.fillRect(g,0,p-g,n);let _=u=>i!==null&&!i.has(u.row);for(let u of s){
for(let g of[!0,!1]){a.globalAlpha=g?ms:1;let p=u.bars.filter(c=>_(c)===g);vs(a,f,p,e),bs(a,f,u.marks.filter(c=>_(c)===g))}u.bars[0]?.height>=ds&&xs(a,f,u.bars,e.width,_)}}var gn=({bar:t=[]})=>D(t.reduce(
(e,n)=>n.length>e.length?n:e,t[0])?.class);function ys(t,e){let n=t[e],[s,r,o]=[1,3,5].map(i=>Number.parseInt(n.slice(i,i+2),16));return .3*s+.59*r+.11*o>118?"#000":"#fff"}function vs(t,e,n,s){let r="",
o=a=>{a!==r&&(t.fillStyle=e[a]),r=a},i={top:-1,left:0,right:0};for(let{row:a,left:f,right:_,top:u,height:g}of n){let p=a.bar??[],[c,d]=[Math.round(f),Math.round(_)];if(!(u===i.top&&c>=i.left&&d<=i.right)){
if(i={top:u,left:c,right:d},d-c<6)o(a.error?"failed":gn(a)),t.fillRect(c,u,d-c,g);else{let[b,x]=[a.start,c];for(let y of p){b+=y.length;let h=Math.min(d,Math.round(s.x(b)));h<=x||(o(D(y.class)),t.fillRect(
x,u,h-x,g),x=h)}}a.error&&g>2&&d-c>=6&&(o("failed"),t.fillRect(d,u,2,g))}}}function xs(t,e,n,s,r){let o=[];for(let i of n.toReversed()){let{row:a,left:f,right:_,level:u,top:g,height:p}=i,c=o[u]??s;if(o[u]=
f,_-f<90)continue;let d=[a.name,U(a),T(a.length)].filter(Boolean).join("  \xB7  "),b=t.measureText(d).width,x=b+16<_-Math.max(0,f);if(!x&&_+b+14>c)continue;let y=x?Math.max(0,f)+7:_+7;t.globalAlpha=r(
i)?.45:1,t.fillStyle=x&&!r(i)?ys(e,gn(a)):e.text,t.fillText(d,y,g+p/2+.5)}}function bs(t,e,n){for(let{row:s,left:r,right:o,top:i,height:a}of n.filter(f=>f.row.kind!=="incident")){let f=Math.max(4,o-r);
t.beginPath(),t.roundRect(Math.round(r)+.5,i+.5,Math.round(f)-1,a-1,3),t.fillStyle=s.kind==="startup"?e["lifecycle-soft"]:e.card,t.strokeStyle=s.error?e.failed:e.lifecycle,t.setLineDash(s.kind==="star\
tup"?[]:[2,2]),t.fill(),t.stroke();let _=[`${s.kind} ${T(s.length)}`,s.kind].find(u=>t.measureText(u).width+8<f);t.fillStyle=e.text,_&&t.fillText(_,Math.max(0,r)+4,i+a/2+.5)}t.setLineDash([]),t.strokeStyle=
e.card;for(let{row:s,left:r,right:o,top:i,height:a}of n.filter(f=>f.row.kind==="incident")){let[f,_,u]=[(r+o)/2,i+a/2,(o-r)/2+.5];t.beginPath();for(let[g,p]of[[0,-1],[1,0],[0,1],[-1,0]])t.lineTo(f+g*u,
_+p*u);t.closePath(),t.fillStyle=s.error?e.failed:e.quiet,t.fill(),t.stroke()}}var ks=5,yn={"+":{factor:2},"=":{factor:2},"-":{factor:.5},0:{factor:0},ArrowLeft:{pan:-.25},ArrowRight:{pan:.25}};function vn({left:t,right:e,top:n,height:s},r){let o={left:`${Math.round(t)}px`,top:`${n}\
px`,width:`${Math.round(e-t)}px`,height:`${s}px`};return l("div",{class:`outline ${r}`,style:o})}function Ss({box:{row:t},clientX:e,clientY:n},s){let r=e>innerWidth/2?{right:`${innerWidth-e}px`}:{left:`${e+
12}px`};return l("div",{class:"tooltip",style:{top:`${n+16}px`,...r}},l("p",null,l("b",null,t.name)," ",t.object),l("p",{class:"quiet"},[T(t.length),`from ${w(t.start,s)}`,U(t)].filter(Boolean).join("\
 \xB7 ")),t.cause&&l("p",null,Y(t.cause)),t.error&&l("p",{class:"failed"},t.error))}function xn({view:t,update:e,scene:n,open:s,theme:r,move:o}){let{scale:i,lanes:a,height:f}=n,_=O(null),[u,g]=$(null),
[p,c]=$(null);A(()=>{_.current&&f>0&&dn(_.current,n),g(null)},[n,r]);let d=h=>{let{left:m,top:v}=_.current.getBoundingClientRect();return[Math.max(0,Math.min(i.width,h.clientX-m)),h.clientY-v]},b={onPointerDown(h){
if(h.button!==0)return;_.current?.setPointerCapture(h.pointerId);let[m]=d(h);c({from:m,to:m})},onPointerMove(h){let[m,v]=d(h),k=p?void 0:Zt(a,m,v);p&&c({from:p.from,to:m}),g(k?{box:k,clientX:h.clientX,
clientY:h.clientY}:null)},onPointerUp(h){if(!p)return;c(null);let[m,v]=d(h);if(Math.abs(m-p.from)<ks)e({trace:Zt(a,m,v)?.row.id??""});else{let[k,X]=[i.time(Math.min(m,p.from)),i.time(Math.max(m,p.from))];
e({range:{start:Math.floor(k),end:Math.ceil(X)},finding:""})}},onPointerCancel:()=>c(null),onPointerLeave:()=>g(null),onWheel(h){let m=h.shiftKey||Math.abs(h.deltaX)>Math.abs(h.deltaY);if(h.ctrlKey||h.
metaKey){let v=Math.exp(Math.max(-.4,Math.min(.4,-h.deltaY/100)));o({factor:v,about:i.time(d(h)[0])},!0)}else if(m&&t.range)o({pan:(h.deltaX||h.deltaY)/i.width},!0);else return;h.preventDefault()},onKeyDown(h){
!Object.hasOwn(yn,h.key)||h.ctrlKey||h.metaKey||h.altKey||(h.preventDefault(),o(yn[h.key],h.repeat))}},x=a.find(h=>h.server===s?.server),y=x?.bars.find(h=>h.row===s)??x?.marks.find(h=>h.row===s);return l(
"div",{class:"plot"},hn(i),l("canvas",{ref:_,tabIndex:0,role:"application","aria-label":"Timeline. Plus and minus zoom, the arrows pan, and 0 shows everything. The table lists the same requests.",style:{
width:`${i.width}px`,height:`${f}px`,cursor:u?"pointer":"crosshair"},...b}),a.length===0&&l("p",{class:"empty"},"Nothing was logged in this range."),y&&vn(y,"opened"),u&&[vn(u.box,"hovered"),Ss(u,t.zone)],
p&&p.to!==p.from&&l("div",{class:"brush",style:{left:`${Math.min(p.from,p.to)}px`,width:`${Math.abs(p.to-p.from)}px`}}))}var Ms=120;function Ts({index:t,view:e},n){let s=new Set(z(t,e));return t.findings.flatMap((r,o)=>{if(r.held===0||r.cause==="benign"||!At(r,e.range))return[];let i=Math.max(0,Math.round(n.x(r.start))),
a=Math.max(i+2,Math.min(n.width,Math.round(n.x(r.end))));return[{place:o,finding:r,left:i,right:a,faded:s.size>0&&!s.has(r)}]})}function Es(t,e){let n=[];return e.toSorted((s,r)=>Number(s.faded)-Number(
r.faded)).flatMap(({place:s,finding:r,faded:o,...i})=>{let a=`${r.title} \xB7 ${N(r.held,"request")}`,f=a.length*6.5+12<i.right-i.left?a:C(r.held),_=Math.max(i.right-i.left,f.length*6.5+7),u=Math.max(
0,(i.left+i.right-_)/2);return n.some(g=>u<g.right+1&&u+_+1>g.left)?[]:(n.push({left:u,right:u+_}),l("button",{key:s,class:`flag ${K(r.cause)}${o?" faded":""}`,style:{left:`${u}px`,width:`${_}px`},title:r.
summary,tabIndex:-1,onClick:()=>it(t,s)},f))})}function $s({index:t,view:e,update:n},{server:s,height:r,requests:o}){let i=t.servers[s],a=String(s+1);return l("button",{key:a,class:"lane",style:{height:`${r}\
px`},title:`${i.service} ${L(i)}`,"aria-pressed":e.server===a,onClick:()=>n({server:e.server===a?"":a})},l("b",null,L(i)),l("small",null,o>0?N(o,"request"):i.service))}function Cs({selected:t,drawn:e,
squeezed:n}){let s=M(()=>Bt(t.filter(_=>_.kind==="request"&&!_.stream)),[t]),r=[...s.values()].reduce((_,u)=>_+u,0),{hues:o,kinds:i,failures:a}=M(()=>({hues:Bt(e),kinds:new Set(e.map(_=>_.kind)),failures:e.
some(_=>_.bar&&_.error)}),[e]),f=Math.max(0,...o.values())/200;return l("footer",{class:"legend"},Object.entries(_t).map(([_,u])=>{let g=Math.round(100*(s.get(_)??0)/r);return(g>0||(o.get(_)??0)>f)&&l(
"span",{title:"Share of the selected requests' time"},V(_),u,g>0&&l("b",null,`${g}%`))}),l("span",{class:"marks"},n&&l("span",null,V("squeezed"),"Not to scale"),a&&l("span",null,V("failure"),"Failed"),
["startup","shutdown","incident"].map(_=>i.has(_)&&l("span",null,V(_),l("span",{class:"kind"},_)))))}function bn({selected:t,open:e,theme:n,...s}){let{index:r,view:o,update:i}=s,a=jt(),f=jt(),_=Math.max(
Ms,f.width),u=t.length>0&&t.every(m=>m.stream),g=M(()=>u?r.rows:r.rows.filter(m=>!m.stream),[r,u]),p=M(()=>Qt(g,wt(g),_),[g,_]),c=M(()=>g.filter(m=>pt(m,o.range)),[g,o.range]),d=M(()=>o.range?Qt(c,o.range,
_):p,[p,c,o.range,_]),b=M(()=>a.height>0?mn(c,d,a.height):[],[c,d,a.height]),x=M(()=>({scale:d,lanes:b,height:Math.max(a.height,b.reduce((m,v)=>m+v.height,0)),bands:Ts(s,d),ticks:fn(d,o.zone),selected:t.
length<r.rows.length?new Set(t):null}),[d,b,t,o.zone]),y=(m,v)=>i({range:Be(p,o.range,m)},v),h=(m,v,k)=>l("button",{title:v,"aria-label":v,disabled:k<1&&!o.range,onClick:()=>y({factor:k})},m);return l(
"section",{class:"card timeline"},l("header",null,l("h2",null,"Timeline"),l("span",{class:"quiet hint"},"Stacked bars waited at the same time. Drag to zoom, click a bar to open it."),l("div",{class:"c\
hoice"},h("\u2212","Zoom out",.5),h("+","Zoom in",2),h("All","Show all",0))),l("div",{class:"ruler"},l("div",{class:"labels"},l("span",null,o.zone==="utc"?"UTC":"Local time"),l("span",null,"Requests h\
eld")),l("div",{ref:f.ref},_n(x.ticks),Es(s,x.bands))),l("div",{class:"lanes",ref:a.ref},l("div",{class:"labels"},b.map(m=>$s(s,m))),l(xn,{...s,scene:x,open:e,theme:n,move:y})),l(Cs,{selected:t,drawn:c,
squeezed:d.gaps.length>0}))}function As(t){let e=M(()=>matchMedia("(prefers-color-scheme: dark)"),[]),[n,s]=$(e.matches);$t(()=>{e.onchange=()=>s(e.matches)},[e]);let r=t==="light"||t==="dark"?t:n?"dark":"light";return document.
documentElement.dataset.theme=r,r}function ws({view:t,update:e}){A(()=>{let n=s=>{s.target instanceof HTMLInputElement||s.ctrlKey||s.metaKey||(s.key==="Escape"&&e(t.trace?{trace:""}:Q),s.key==="/"&&(s.
preventDefault(),document.getElementById("search")?.focus()))};return addEventListener("keydown",n),()=>removeEventListener("keydown",n)},[t.trace,e])}function kn({index:t}){let[e,n]=He(),s={index:t,view:e,
update:n},r=As(e.theme);ws(s);let o=[e.range,e.finding,e.group,e.server,e.search],i=M(()=>Re(t,e),o),a=M(()=>e.cause?i.filter(_=>_.cause===e.cause):i,[i,e.cause]),f=M(()=>t.rows.find(_=>_.id===e.trace),
[t,e.trace]);return[l(Ke,{...s,theme:r}),l("main",null,t.rows.length===0?l(Ye,s):[l(Ve,s),l("div",{class:"story"},l(qe,s),l(bn,{...s,selected:a,open:f,theme:r})),l(an,{...s,selected:a,anyCause:i,open:f}),
l(cn,s)],l(Qe,s)),f&&l(en,{...s,row:f})]}var te=document.getElementById("app");Je().then(t=>{te.replaceChildren(),pe(l(kn,{index:t}),te)},t=>{te.textContent=`This report could not be read: the file may have been cut short. (${t})`});
